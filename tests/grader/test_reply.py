import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridplan._grading.answers import Malformed, cell, claimed, integer, number, read_object
from gridplan._grading.reply import read_reply

PIECES = ["<think>", "</think>", "<answer>", "</answer>", " ", "\n", "RD", "x", "<", "think>"]


def by_the_book(text):
    text = re.sub(r"(?s)\A.*</think>\s*", "", text)
    text = re.sub(r"(?s)<think>.*", "", text)
    pair = re.search(r"(?s).*<answer>(.*)</answer>", text)
    return pair[1].strip() if pair else text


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
        '{"a": NaN}',
        '{"a": 1e999}',
        '{"a": 1 + 1}',
        '{"a": __import__("os")}',
        '{"a": 1} {"a": 2}',
        '{"a":' + "[" * 100_000,
        '{"a":' + "9" * 5000 + "}",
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
