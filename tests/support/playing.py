"""Scripted players for the episodes of `play`."""

import json
from functools import cache

import gridplan
from gridplan._data.dataset import open_dataset
from tests.support.chat_server import Reply, completion, error
from tests.support.samples import tagged

TOO_LONG = "This model's maximum context length is 4096 tokens. However, you requested 4200 tokens."


@cache
def play_rows(low=1, high=10, tier=None):
    rows = open_dataset().rows("play", "dev")
    return [row for row in rows if low <= row["difficulty"] <= high and tier in (None, row["tier"])]


def replies_of(row):
    return [tagged(each) for each in json.loads(row["answer"])]


def played(row, replies):
    episode = gridplan.start(row)
    for reply in replies:
        episode.step(reply)
    return episode


def four_fates(rows):
    """By id, the replies: a win, junk, a fault and then the answer, and an overflow."""
    fates = replies_of(rows[0]), ["?"] * 99, ["", *replies_of(rows[2])], replies_of(rows[3])[:1]
    return {row["id"]: replies for row, replies in zip(rows, fates, strict=True)}


def fated_server(rows):
    """Options for `chat_server`. It answers only a chat that is exactly the episode's own."""
    book = {}
    for row, replies in zip(rows, four_fates(rows).values(), strict=True):
        texts = [message["content"] for message in played(row, replies).messages]
        book |= {tuple(texts[:n]): [*texts, None][n] for n in range(1, len(texts) + 1, 2)}

    async def handler(request, body):
        text = book[tuple(message["content"] or "" for message in body["messages"])]
        return error(400, TOO_LONG) if text is None else completion(body, Reply(text))

    return {"answer": None, "handler": handler}


def expected_verdicts(rows):
    third = played(rows[2], four_fates(rows)[rows[2]["id"]]).grade().verdict
    return ["solved", "malformed", third, "overflow"]
