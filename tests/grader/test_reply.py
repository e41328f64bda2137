import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from gridplan import grade, score
from gridplan._grading.answers import Malformed, cell, claimed, integer, number, read_object
from gridplan._grading.reply import read_reply
from gridplan._grading.responses import ServerError, read_completion
from gridplan_builder import make_task

PIECES = ["<think>", "</think>", "<answer>", "</answer>", " ", "\n", "RD", "x", "<", "think>"]


def by_the_book(text):
    text = re.sub(r"(?s)\A.*</think>\s*", "", text)
    text = re.sub(r"(?s)<think>.*", "", text)
    last = re.search(r"(?s).*<answer>(.*?)(</answer>|\Z)", text)
    closed = re.search(r"(?s)(.*?)</answer>", text)
    return (last or closed)[1].strip() if last or closed else text


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_the_submission_is_found_as_the_contract_says(text):
    assert read_reply(text).submission == by_the_book(text)


@pytest.mark.parametrize(
    ("reply", "submission"),
    [
        ([{"role": "assistant", "content": "UU"}, {"role": "assistant", "content": "RD"}], "RD"),
        ([{"role": "assistant", "content": "RD"}, {"role": "user", "content": "UU"}], "RD"),
        ({"role": "assistant", "content": [{"type": "text", "text": "R"}, {"text": "D"}]}, "RD"),
        ([{"role": "assistant", "content": None}], ""),
        ([], ""),
        (float("nan"), ""),
    ],
)
def test_chat_messages_give_the_last_assistant_text(reply, submission):
    assert read_reply(reply).submission == submission


@pytest.mark.parametrize(
    "text",
    [
        '{"path": [[0, 1]], "cost": null}',
        '```json\n{"path": [[0, 1]], "cost": null}\n```',
        'Here it is:\n```\n{"path": [[0, 1]], "cost": null}\n```\nDone.',
        "{'path': [(0, 1)], 'cost': None}",
        '{"path": [[0, 1,], ], "cost": null,\n}',
        '`{"path": [[0, 1]], "cost": null}`',
        '``{"path": [[0, 1]], "cost": null}``',
        '// It\'s short\n{"path": [[0, 1]], # "east"\n"cost": /* unknown, } */ null // so}',
        '{"path": ((0,\n1),), "cost": None}',
    ],
)
def test_json_is_read_as_models_write_it(text):
    assert read_object(text) == {"path": [[0, 1]], "cost": None}


def test_repairs_leave_strings_alone():
    text = """{'a': "None (x,]", "b": 'it\\'s "so"',}"""
    assert read_object(text) == {"a": "None (x,]", "b": 'it\'s "so"'}


@pytest.mark.parametrize(
    "text",
    [
        "[1]",
        "{a: 1}",
        '{"a": [1 + 1]}',
        '{"a": [NaN]}',
        '{"a": __import__("os")}',
        '{"a": 1} {"a": 2}',
        '{"a":' + "[" * 100_000,
        '{"a":[' + "9" * 5000 + "]}",
        "{" + '\\"' * 90_000,
        "{" + " " * 5_000_000 + "}",
    ],
    ids=range(10),
)
def test_anything_else_is_malformed(text):
    with pytest.raises(Malformed):
        read_object(text)


def test_numbers_may_stand_in_quotes():
    assert (number(" -1.5", "n"), integer("90.0", "n"), cell(["1", 2], "c")) == (-1.5, 90, (1, 2))
    assert claimed({"cost": "about ten"}, "cost") is None


@pytest.mark.parametrize("value", [True, None, "nan", "1_0", "\uff11", 1.5, 10**30, [1]])
def test_other_values_are_not_integers(value):
    with pytest.raises(Malformed):
        integer(value, "row")


ROUTE = make_task("route-v1", {"board": ["S#G", ".#.", "..."], "max_moves": 8})
RIGHT, WRONG = "<answer>DDRRUU</answer>", "<answer>RR</answer>"
MARKS = [
    ("<think>", "</think>"),
    ("<THINK>", "</THINK>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<think:opensource>", "</think:opensource>"),
    ('<think step="1">', "</think>"),
    ("<|content_thinking|>", "<|end_message|><|content_text|>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<|think_start|>", "<|think_end|>"),
    ("<|start_reasoning|>", "<|end_reasoning|>"),
    ("analysis", "assistantfinal"),
]


CASES = json.loads(Path(__file__).with_name("replies.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["description"])
def test_replies_as_models_really_write_them(case):
    row, thinking = make_task(case["kind"], case["spec"]), case.get("thinking", False)
    assert grade(row, case["reply"], thinking=thinking).success == case["success"]
    assert score(row, case["reply"], thinking=thinking) == case["success"]


@pytest.mark.parametrize(
    "end",
    [
        *("<|endoftext|>", "<|im_end|>", "<|eot_id|>", "<|end_of_text|>", "<end_of_turn>", "</s>"),
        *("<eos>", "<|end|>", "<|return|>", "<|END_OF_TURN_TOKEN|>", "<seed:eos>", "<turn|>"),
        *("<|eom|>", "[|endofturn|]", "<|role_end|>"),
        "<\uff5cend\u2581of\u2581sentence\uff5c>",
    ],
)
def test_nothing_after_the_end_of_the_turn_counts(end):
    assert score(ROUTE, f"{RIGHT}{end}</think>{WRONG}") == score(ROUTE, f"DDRRUU{end}") == 1
    assert score(ROUTE, f"{WRONG}{end}{RIGHT}") == 0


@pytest.mark.parametrize(
    "message",
    [
        {"role": "tool", "content": RIGHT},
        {"type": "ToolMessage", "content": RIGHT},
        {"type": "function_call_output", "output": RIGHT},
        {"role": "user", "content": [{"type": "tool_result", "content": RIGHT}]},
        {"role": "assistant", "content": [{"type": "web_search_tool_result", "content": RIGHT}]},
        {"role": "assistant", "content": f"<tool_response>{RIGHT}</tool_response>Done."},
    ],
)
def test_a_tool_s_words_are_never_the_answer(message):
    assert score(ROUTE, [{"role": "assistant", "content": "Wait."}, message]) == 0
    assert score(ROUTE, [message]) == 0


@pytest.mark.parametrize(
    "reply",
    [
        {"content": [{"type": "text", "text": RIGHT}], "stop_reason": "max_tokens"},
        {"candidates": [{"content": {"parts": [{"text": RIGHT}]}, "finishReason": "MAX_TOKENS"}]},
        {"message": {"content": RIGHT}, "done_reason": "length"},
        {"output": [{"content": RIGHT}], "incomplete_details": {"reason": "max_output_tokens"}},
        {"type": "ai", "content": RIGHT, "response_metadata": {"finish_reason": "length"}},
        SimpleNamespace(outputs=[SimpleNamespace(text=RIGHT, finish_reason="length")]),
    ],
)
def test_a_draft_in_any_response_that_was_cut_off_is_not_paid(reply):
    assert (grade(ROUTE, reply).verdict, score(ROUTE, reply)) == ("no_answer", 0)


@pytest.mark.parametrize(("begin", "end"), MARKS)
def test_a_draft_in_any_family_s_thinking_is_never_paid(begin, end):
    assert score(ROUTE, f"{begin}So {WRONG}{end}{RIGHT}") == 1
    assert score(ROUTE, f"{begin}So {WRONG}{end}\nDDRRUU") == 1
    assert score(ROUTE, f"So {WRONG}{end}{RIGHT}", thinking=True) == 1
    for draft in (
        f"{begin}So {RIGHT}",
        f"{begin}So {RIGHT}{end}",
        f"{begin}So {RIGHT}{end}{WRONG}",
    ):
        assert score(ROUTE, draft) == 0
        assert score(ROUTE, draft.removeprefix(begin), thinking=True) == 0


@pytest.mark.parametrize(
    ("reply", "success"),
    [
        ("So. <answer>\nDDRRUU\n", True),
        (f"{RIGHT} No: <answer>DDR", False),
        (f"{RIGHT} No: <answer>", False),
        (f"{RIGHT} No: <answer></answer>", False),
        (f"{RIGHT}</answer>", True),
        (f"{RIGHT} It is between `<answer>` and `</answer>`.", True),
        (f"{RIGHT} It is in <answer></answer> tags.", True),
        (f"{RIGHT} It is in the <answer> tag, as in <answer>...</answer>.", True),
        (f'{RIGHT} The form was <answer>{{"row": ROW, "col": COL}}</answer>', True),
        (f"{WRONG} It is between <answer> and </answer>.", False),
        (f"{RIGHT} I put it in <answer></answer>.", True),
        (f"{RIGHT} (wrapped in <answer> as requested)", True),
        (f"analysis5x5, so {RIGHT}", False),
        (f"analysis: so {RIGHT}", True),
        (f"[Thinking] <no_think> <reasoning> So {RIGHT}", True),
        (f"<s>RRD</s> is blocked, so {RIGHT}", True),
        (f"My analysis of thinking: {RIGHT}", True),
    ],
)
def test_the_last_answer_counts_closed_or_not_and_a_mention_of_the_tags_does_not(reply, success):
    assert grade(ROUTE, reply).success == success


def responses(text, thought):
    message = {"role": "assistant", "content": text, "reasoning_content": thought}
    chat = {"choices": [{"message": message}]}
    output = [
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": thought}]},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        },
    ]
    blocks = [
        SimpleNamespace(type="thinking", thinking=thought),
        SimpleNamespace(type="text", text=text),
    ]
    parts = [{"text": thought, "thought": True}, {"text": text}]
    return [
        chat,
        ChatCompletion.construct(**chat),
        ChatCompletion.construct(**chat).choices[0],
        Response.construct(output=output),
        SimpleNamespace(role="assistant", content=blocks),
        {"candidates": [{"content": {"role": "model", "parts": parts}}]},
        {"message": {"role": "assistant", "content": text, "thinking": thought}},
        [{"role": "user", "content": RIGHT}, message],
    ]


@pytest.mark.parametrize("thinking", [False, True])
def test_responses_of_each_sdk_give_their_text_and_never_their_thinking(thinking):
    for text, thought, reward in ((RIGHT, WRONG, 1), ("", RIGHT, 0), (None, RIGHT, 0)):
        found = [score(ROUTE, each, thinking=thinking) for each in responses(text, thought)]
        assert found == [reward] * len(found)


@pytest.mark.parametrize("name", ["choices", "candidates"])
def test_an_empty_list_of_choices_counts_as_a_missing_one(name):
    [turn] = read_completion({name: [], "promptFeedback": {"blockReason": "SAFETY"}})
    assert turn.finish == "refused"
    with pytest.raises(ServerError, match="holds no reply"):
        read_completion({name: []})


def test_plain_completions_give_their_first_text():
    assert score(ROUTE, {"choices": [{"text": RIGHT}, {"text": WRONG}]}) == 1
    assert score(ROUTE, SimpleNamespace(prompt=WRONG, outputs=[SimpleNamespace(text=RIGHT)])) == 1


@pytest.mark.parametrize(
    "formula",
    [
        "sqrt(2)",
        "3 + 2*sqrt(2) = 5.83",
        "(1 + 2) / 3",
        "max(1, 2)",
        r"2\sqrt{2}",
        "Infinity",
        "-inf",
        "NaN",
        "1e999",
        "~12 km",
    ],
)
@pytest.mark.parametrize(
    "form", ['{"cost": %s, "path": [[0, 1]]}', '{"path": [[0, 1]], "cost": %s\n}']
)
def test_a_formula_is_no_claim_and_spoils_nothing(formula, form):
    answer = read_object(form % formula)
    assert answer == {"cost": formula, "path": [[0, 1]]} and claimed(answer, "cost") is None


@pytest.mark.parametrize(
    ("bound", "success"),
    [
        ("O((V + E) log V)", True),
        ("O(E log(V))", True),
        (r"O((|V| + |E|) \log_2 |V|)", True),
        (r"$\mathcal{O}\left((V+E) \times \log{V}\right)$", True),
        (r"\\Theta((V + E) \\cdot \\log V)", True),
        ("O(E + V log V)", False),
        ("O(E + (V log V))", False),
        ("O(V + E) log V", False),
        ("O(V + E)", False),
    ],
)
def test_a_bound_s_brackets_count_and_its_typesetting_does_not(bound, success):
    spec = {
        "grid": ["..."] * 3,
        "neighbours": 4,
        "cost": [[1, 9, 1], [1] * 3, [1] * 3],
        "weight": 1,
    }
    row = make_task("search-choice-v1", spec | {"start": [0, 0], "goal": [0, 2]})
    assert score(row, f'<answer>{{"algorithm": "A*", "complexity": "{bound}"}}</answer>') == success


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("road E", "solved"),
        ("road E W", "solved"),
        ("Road: e, w", "solved"),
        ("field Nw Ne En Wn", "suboptimal"),
        ("city N with pennant", "illegal"),
        ("road", "malformed"),
    ],
)
def test_a_segment_may_be_named_as_the_prompt_lists_it(name, verdict):
    spec = {
        "placed": [["D", 0, 0, 0]],
        "meeples": [],
        "scores": [0, 0],
        "to_move": 0,
        "tiles": ["U"],
    }
    move = json.dumps({"row": 0, "col": 1, "rotation": 0, "meeple": name})
    assert grade(make_task("carcassonne-base-v1", spec), move).verdict == verdict


@pytest.mark.parametrize(
    "piece",
    [
        "<answer>",
        "<think>",
        "<answer> ",
        "<|channel|>final",
        "/*",
        ":",
        ":{",
        ":1,",
        ": ",
        "#",
        "\\",
        "'",
        ",",
        "`",
        "(",
    ],
)
def test_a_long_run_of_any_mark_is_read_to_its_end(piece):
    """A pattern that is not linear would take hours here."""
    assert read_reply(piece * 300_000 + f"</think>{RIGHT}").submission == "DDRRUU"
    with pytest.raises(Malformed):
        read_object('{"a":' + piece * (190_000 // len(piece)))
