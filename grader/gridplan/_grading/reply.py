"""Finding the submission in a model's reply, in time linear in its length."""

import re
from typing import NamedTuple

from gridplan._grading.responses import said_in

OPEN, CLOSE = "<answer>", "</answer>"

# Each family's marks round its thinking. Those that end it are the second group.
_MARKS = re.compile(
    r"[<\[\u25c1](?i:("
    r"(?:[a-z]{2,12}[:_])?(?:think|thinking|thought)[>\u25b7]|(?<=\[)think\]"
    r"|\|(?:begin_of_thought|start_thinking|inner_prefix)\|>"
    r"|\|channel\|>\s?(?:analysis|commentary)|\|channel>thought"
    r")|("
    r"/(?:[a-z]{2,12}[:_])?(?:think|thinking|thought)[>\]\u25b7]"
    r"|\|(?:end_of_thought|end_thinking|inner_suffix)\|>"
    r"|\|channel\|>\s?final[^<]{0,20}(?:<\|constrain\|>[^<]{0,20})?<\|message\|>|channel\|>"
    r"))"
)
# Trainers decode without special tokens, which leaves these words of harmony's channels.
_BARE_ANALYSIS, _BARE_FINAL = re.compile(r"analysis[^\s:,.]"), "assistantfinal"

# The tags spoken of, as the prompt speaks of them, or round a copy of its blank form.
_MENTION = re.compile(
    r"<answer>(?:"
    r"[\s`'\"*]{0,6}+(?:and|or|\.\.\.|\u2026|/)[\s`'\"*]{0,6}+</answer>"
    r"|\s?(?:</answer>)?[`'\"*]{0,3}+[ -](?:tags?|blocks?|format|markers?|sections?)\b"
    r"|(?:\.(?!\S)|[,)]|[`'\"][.,) ])"
    r"|\{\"\w+\": (?:\[\{\"\w+\": )?(?:ROW,|\[\[row, column\])[^<]{0,300}</answer>"
    r")|\b(?:in|inside|within|with|using|the) [`'\"]?<answer>(?:</answer>|(?= [a-z]{2,20} ))"
)


class Reply(NamedTuple):
    submission: str
    tagged: bool
    text: str
    """The whole reply without its thinking."""


def read_reply(reply: object, thinking: bool = False) -> Reply:
    return Reply(*reply_parts(reply, thinking))


def submission_in(reply: object, thinking: bool = False) -> str:
    """The first of `reply_parts`, found sooner in a text whose only marks are one pair of tags."""
    if type(reply) is str and not thinking and reply.isascii() and "[" not in reply:
        parts = reply.split("<", 3)
        paired = len(parts) == 3 and parts[1][:7] == "answer>" and parts[2][:8] == "/answer>"
        if paired and reply[:8] != "analysis":
            return parts[1][7:].strip()
    return reply_parts(reply, thinking)[0]


def reply_parts(reply: object, thinking: bool = False) -> tuple[str, bool, str]:
    """Drops the thinking and takes the last tagged answer.

    With `thinking`, the chat template opened the thinking before the reply began.
    """
    if isinstance(reply, str):
        text = reply
    else:
        text, reasoned = said_in(reply)
        thinking = thinking and not reasoned
    if thinking or text.startswith("analysis") or _MARKS.search(text):
        text = _after_thinking(text, thinking)
    before, opened, after = text.rpartition(OPEN)
    if OPEN in before or (opened and CLOSE not in after):
        before, opened, after = _MENTION.sub("", text).rpartition(OPEN)
    if not opened:
        return text, False, text
    # A server leaves the closing tag out if it was the stop string.
    inside, closed, _ = after.partition(CLOSE)
    return inside.strip(), True, f"{before}{OPEN}{after}" + ("" if closed else CLOSE)


def _after_thinking(text: str, thinking: bool) -> str:
    """What follows the last end of thinking, up to any thinking that never ends."""
    if _BARE_ANALYSIS.match(text) or (thinking and _BARE_FINAL in text):
        _, final, text = text.rpartition(_BARE_FINAL)
        text, thinking = text.lstrip(), not final
    start, stop = 0, 0 if thinking else None
    for mark in _MARKS.finditer(text):
        if mark[2]:
            start, stop = mark.end(), None
        elif stop is None:
            stop = mark.start()
    return text[start:stop].lstrip() if start else text[:stop]
