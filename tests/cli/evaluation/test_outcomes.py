"""No model gains by failing to answer, and none loses by a server's passing trouble."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

import gridplan
from gridplan._grading.finishes import finish_family
from gridplan._grading.outcomes import failure_of
from gridplan._grading.tokens import Tokens, read_usage, was_cut
from tests.support.chat_server import Reply, chat_server, completion, error
from tests.support.evaluating import KEY
from tests.support.playing import play_rows
from tests.support.reporting import dev_rows, figures, right
from tests.support.rollouts import files_holding, prompt_of, script

SERVERS = json.loads(Path(__file__).with_name("servers.json").read_bytes())
ROUTES, FOGS = dev_rows()[:8], play_rows(3, 3, "fog")[:2]
FOG = "--subset", "play", "--tier", "fog", "--difficulty", 3


def outcomes(report):
    return +Counter(report["outcomes"])


def next_submission(messages):
    """The right one for this turn, however many turns were lost before it."""
    row = next(row for row in (*ROUTES, *FOGS) if prompt_of(row) == messages[0]["content"])
    if row in ROUTES:
        return row["answer"]
    said = [each["content"] for each in messages if each["role"] == "assistant"]
    played = sum("<answer></answer>" not in text for text in said)
    return json.loads(row["answer"])[played]


def server_of(case):
    async def handler(request, body):
        messages = body["messages"]
        if any(not each["content"].strip() for each in messages):
            return error(400, "an assistant message must not be empty")
        answer, first = next_submission(messages), len(messages) == 1
        due = {"always": True, "first turn": first, "later turns": not first}[case["when"]]
        if not due or (case["outcome"] == "solved" and not body.get("stream")):
            return completion(body, Reply(f"<answer>{answer}</answer>"))
        if "stream" not in case:
            return web.json_response(case["body"], status=case["status"])
        events = "".join(case["stream"]).replace("$ANSWER", answer)
        return web.Response(text=events, content_type="text/event-stream")

    return chat_server(None, handler=handler)


@pytest.mark.parametrize("case", SERVERS, ids=lambda case: case["name"])
def test_each_server_gives_its_outcome_and_its_rows_grade_alike(case, evaluate, capsys, tmp_path):
    words = *(FOG if case["tasks"] == "fog" else ()), "-n", 2, "--out", "run", "--rows", "rows.csv"
    with server_of(case) as server:
        status, report, _ = evaluate(*words, url=server.url)
    graded = case["outcome"] != "provider_error"
    assert (status, report["graded"]) == (int(not graded), 2 * graded)
    if case["outcome"] != "graded":
        assert outcomes(report) == {case["outcome"]: 2}
    if "completion_tokens" in case:
        assert report["tokens"]["mean"] == {"prompt": 100, "completion": 910, "reasoning": 900}
    if case["tasks"] == "route" and graded:
        assert len(server.requests) == 2
    traces = (tmp_path / "run/traces.jsonl").read_text(encoding="utf-8")
    if case["name"] == "whole-message-at-the-end":
        assert traces.count("Go. ") == 2
    if case["name"] == "first-prompt-too-long":
        assert "maximum context length is 128 tokens" in report["notes"][0]
    recorded = [json.loads(line)["traces"][0].get("info", {}) for line in traces.splitlines()]
    assert Counter(each.get("outcome", "provider_error") for each in recorded) == outcomes(report)
    again = figures(capsys, "grade", "rows.csv")
    for key in ("outcomes", "verdicts", "success", "range", "quality", "reward", "tokens", "tiers"):
        assert again[key] == report[key], key


def test_models_that_solve_the_same_tasks_score_the_same(evaluate):
    failures = [
        Reply("<answer>U</answer>"),
        Reply("", finish_reason="content_filter: RECITATION"),
        Reply("Your request exceeded model token limit: 8192", status=400),
        Reply("The prompt triggered the content management policy.", status=400),
    ]
    for failure in failures:
        with chat_server(script(ROUTES, *[failure] * 4)) as server:
            status, report, _ = evaluate("-n", 8, url=server.url)
        assert (status, report["success"], report["range"]) == (0, 0.5, [0.5, 0.5])


def test_a_shared_cache_that_fills_slows_the_run_and_costs_nothing(evaluate):
    running = []

    async def handler(request, body):
        running.append(body)
        await asyncio.sleep(0.05)
        crowded = len(running) > 2
        await asyncio.sleep(0.01)
        running.pop()
        return error(500, "Context size has been exceeded.") if crowded else None

    with chat_server(script(dev_rows()), handler=handler) as server:
        status, report, _ = evaluate("-n", 40, url=server.url)
    assert (status, outcomes(report)) == (0, {"solved": 40})


def test_a_limit_that_the_context_cannot_hold_gives_way_to_the_room_there_is(evaluate):
    async def handler(request, body):
        words = "maximum context length is 512 tokens (176 in the messages, 512 in the completion)"
        return error(400, words) if "max_tokens" in body else None

    with chat_server(script(ROUTES), handler=handler) as server:
        _, report, _ = evaluate("-n", 2, "-c", 1, "--max-tokens", 512, url=server.url)
    assert outcomes(report) == {"solved": 2}
    assert ["max_tokens" in body for _, body in server.requests] == [True, False] * 2


@pytest.mark.parametrize("streams", [True, False])
def test_a_tool_call_fails_and_shows_in_the_trace_the_note_and_the_page(streams, evaluate, capsys):
    def call(index, **function):
        return {"index": index, "id": f"call_{index}", "function": function}

    async def handler(request, body):
        text = right(ROUTES[0])
        if not streams:
            calls = [call(0, name="python", arguments='{"code": 1}'), call(1, name="web")]
            message = {"content": text, "tool_calls": calls}
            return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})
        parts = call(0, name="python", arguments='{"co'), call(1, name="web")
        deltas = [{"tool_calls": [each]} for each in (*parts, call(0, arguments='de": 1}'))]
        choices = [{"delta": each} for each in ({"content": text}, *deltas)]
        choices.append({"finish_reason": "tool_calls"})
        events = "".join(f"data: {json.dumps({'choices': [each]})}\n\n" for each in choices)
        return web.Response(text=events, content_type="text/event-stream")

    words = "-n", 1, "--out", "run", "--html", "page.html", "--rows", "rows.parquet"
    with chat_server(None, handler=handler) as server:
        _, report, _ = evaluate(*words, url=server.url)
    assert outcomes(report) == outcomes(figures(capsys, "grade", "rows.parquet"))
    assert outcomes(report) == {"format_failure": 1} and "'python', 'web'" in report["notes"][0]
    [trace] = json.loads(Path("run/traces.jsonl").read_bytes())["traces"]
    first, _ = trace["nodes"][-1]["message"]["tool_calls"]
    assert first == {"id": "call_0", "name": "python", "arguments": '{"code": 1}'}
    assert "call_0" in Path("page.html").read_text(encoding="utf-8")


def test_an_empty_placeholder_is_no_tool_call(evaluate):
    empty = {"function_call": {"name": "", "arguments": ""}}
    with chat_server(Reply(right(ROUTES[0]), fields=empty)) as server:
        assert outcomes(evaluate("-n", 1, url=server.url)[1]) == {"solved": 1}


def test_an_unknown_finish_reason_is_graded_and_named(evaluate):
    with chat_server(Reply(right(ROUTES[0]), finish_reason="OTHER")) as server:
        _, report, _ = evaluate("-n", 1, url=server.url)
    assert outcomes(report) == {"solved": 1} and "'OTHER'" in report["notes"][0]


@pytest.mark.parametrize(("context", "cut"), [(2048, 8), (4096, 8), (10**6, 0)])
def test_a_prompt_that_the_server_cut_silently_is_an_overflow(context, cut, evaluate):
    rows = [it for it in dev_rows("ladder") if (it["tier"], it["difficulty"]) == ("terrain", 10)]

    def answer(prompt):
        usage = {"prompt_tokens": min(len(prompt) * 3 // 4, context), "completion_tokens": 9}
        return Reply(script(rows)(prompt), usage=usage)

    with chat_server(answer) as server:
        words = "--subset", "ladder", "--tier", "terrain", "--difficulty", 10
        _, report, _ = evaluate(*words, url=server.url)
    assert (report["outcomes"]["overflow"], report["outcomes"]["solved"]) == (cut, 8 - cut)


def test_an_episode_whose_old_turns_the_server_drops_is_an_overflow(evaluate):
    async def handler(request, body):
        usage = {"prompt_tokens": min(500 + 50 * len(body["messages"]), 700)}
        return completion(body, Reply("?", usage=usage))

    with chat_server(None, handler=handler) as server:
        _, report, _ = evaluate(*FOG, "-n", 1, url=server.url)
    assert (outcomes(report), len(server.requests)) == ({"overflow": 1}, 5)


@pytest.mark.parametrize("characters_a_token", [1.2, 2, 3, 4])
def test_no_whole_prompt_of_the_ladder_is_taken_for_a_cut_one(characters_a_token):
    counts = {it: int(len(it) / characters_a_token) for it in map(prompt_of, dev_rows("ladder"))}
    # A made-up count that lands on a context's size, and below any tokenizer's, does mean a cut.
    assert {count for prompt, count in counts.items() if was_cut(prompt, count)} <= {2047}


@pytest.mark.parametrize("thinking", [False, True])
def test_a_turn_that_was_cut_off_loses_a_move_and_replays_alike(thinking):
    episode = gridplan.start(FOGS[0], thinking=thinking)
    draft = {"content": f"</think><answer>{json.loads(FOGS[0]['answer'])[0]}</answer>"}
    assert "no answer" in episode.step({"choices": [{"message": draft, "finish_reason": "length"}]})
    assert gridplan.grade(FOGS[0], episode.messages, thinking=thinking) == episode.grade()


@pytest.mark.parametrize(
    ("status", "words", "outcome"),
    [
        (400, "Input length (9000) exceeds the maximum allowed length (8186).", "overflow"),
        (400, "input length and `max_tokens` exceed context limit: 1 + 2 > 2", "overflow"),
        (400, "Too many input tokens. Max input tokens: 8192", "overflow"),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 4096", "overflow"),
        (400, "At most 4 image(s) may be provided in one prompt.", "overflow"),
        (400, "the request exceeds the available context size, try increasing it", "overflow"),
        (400, "The input token count (9) exceeds the maximum number of tokens", "overflow"),
        (None, "prompt is too long: 210000 tokens > 200000 maximum", "overflow"),
        (400, "The prompt has 10912 tokens, but the model takes at most 8192", "overflow"),
        (413, "Request Entity Too Large", "overflow"),
        (413, "Request too large for this model on tokens per minute (TPM)", "provider_error"),
        (429, "Too many tokens, please wait before trying again.", "provider_error"),
        (500, "Context size has been exceeded.", "provider_error"),
        (None, "Context size has been exceeded.", "provider_error"),
        (None, "context deadline exceeded", "provider_error"),
        (400, "max_tokens is too large: this model supports at most 16384", "provider_error"),
        (400, "Your prompt was flagged as potentially violating our usage policy", "refused"),
        (None, "Too many tokens, please wait before trying again.", "provider_error"),
        (403, "Your API key was flagged as leaked", "provider_error"),
        (400, "The content filter service is temporarily unavailable", "provider_error"),
        (400, "Failed to load model: not enough memory for the context length", "provider_error"),
        (400, "max_tokens must be at least 1, got -812.", "overflow"),
        (400, "The prompt is too long and exceeds the capacity of the KV cache", "overflow"),
        (400, "input token count is 40000 but model only supports up to 32768", "overflow"),
        (400, "Tool choice is none, but model called a tool", "format_failure"),
        (400, "Could not finish the message because max_tokens was reached", "truncated"),
        (400, "Content Exists Risk", "refused"),
        (502, "ValidationError: choices.0.finish_reason\n [input_value='sensitive']", "refused"),
    ],
)
def test_a_server_s_error_is_known_by_its_words(status, words, outcome):
    assert failure_of(status, words).outcome == outcome


@pytest.mark.parametrize(
    ("family", "reasons"),
    [
        ("stop", ["", "stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence"]),
        ("truncated", ["length", "MAX_TOKENS", "model_context_window_exceeded", "CONTINUATION"]),
        ("refused", ["content_filter: RECITATION", "refusal", "SAFETY", "sensitive", "SPII"]),
        ("error", ["network_error", "cancelled", "timeout", "abort", "MALFORMED_RESPONSE"]),
        ("tool_call", ["tool_calls", "tool_use", "function_call", "MALFORMED_FUNCTION_CALL"]),
        ("unknown", ["OTHER", "pause_turn"]),
    ],
)
def test_finish_reasons_go_by_family(family, reasons):
    assert set(map(finish_family, reasons)) == {family}


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 17}, (5, 12, 10)),
        ({"prompt_tokens": 5, "completion_tokens": 2, "reasoning_tokens": 10}, (5, 12, 10)),
        ({"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 2}, (95, 2, None)),
        ({"promptTokenCount": 5, "thoughtsTokenCount": 10, "totalTokenCount": 17}, (5, 12, 10)),
        ({"prompt_tokens": 5, "completion_tokens": 0, "total_tokens": 5}, (5, 0, None)),
    ],
)
def test_reasoning_and_cached_tokens_are_counted_once(usage, tokens):
    assert read_usage(usage) == Tokens(*tokens)


def test_a_key_that_a_reply_echoes_is_not_stored(evaluate, tmp_path):
    with chat_server(Reply(f"You sent {KEY}", reasoning=KEY)) as server:
        evaluate(*FOG, "-n", 1, "--html", "page.html", "--rows", "rows.jsonl", url=server.url)
    assert files_holding("You sent", tmp_path) and not files_holding(KEY, tmp_path)


def test_no_key_follows_a_redirect_to_another_origin(evaluate):
    with chat_server(script(ROUTES)) as other:

        async def handler(request, body):
            return web.Response(status=307, headers={"Location": f"{other.url}/chat/completions"})

        with chat_server(None, handler=handler) as server:
            _, report, _ = evaluate("-n", 1, url=f"{server.url}?api-version=1")
    assert report["success"] == 1 and server.requests[0][0]["api-key"] == KEY
    assert KEY not in str(dict(other.requests[0][0]))


@pytest.mark.parametrize("named", [False, True])
def test_only_a_named_key_goes_over_plain_http_to_another_machine(named, evaluate, monkeypatch):
    """The loopback server is the proxy, so it gets the request and no name is looked up."""
    with chat_server(script(ROUTES), key=KEY) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        words = "-n", 1, *("--api-key-var", "OPENAI_API_KEY") * named
        status, _, err = evaluate(*words, url="http://model.invalid/v1")
    assert (status, "add --api-key-var OPENAI_API_KEY" in err) == (int(not named), not named)
    assert (KEY in str([dict(headers) for headers, _ in proxy.requests])) == named
