"""Finding the submission in a model's reply, in time linear in its length."""

import re
from typing import NamedTuple

from gridplan._grading.responses import read_turn
from gridplan._grading.thinking import visible_text

OPEN, CLOSE = "<answer>", "</answer>"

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
    if not isinstance(reply, str):
        turn = read_turn(reply)
        reply = turn.text if turn.is_final else ""
        thinking = thinking and not turn.reasoning
    text = visible_text(reply, thinking)
    before, opened, after = text.rpartition(OPEN)
    if OPEN in before or (opened and CLOSE not in after):
        before, opened, after = _MENTION.sub("", text).rpartition(OPEN)
    if not opened:
        # The prompt may have ended with the opening tag.
        inside, closed, _ = text.partition(CLOSE)
        return inside.strip() if closed and OPEN not in text else text, False, text
    # A server leaves the closing tag out if it was the stop string.
    inside, closed, _ = after.partition(CLOSE)
    return inside.strip(), True, f"{before}{OPEN}{after}" + ("" if closed else CLOSE)
