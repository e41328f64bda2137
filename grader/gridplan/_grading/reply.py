"""Finding the submission in a model's reply, in time linear in its length."""

import re
from dataclasses import dataclass

from gridplan._grading.responses import read_turn
from gridplan._grading.thinking import visible_text

OPEN, CLOSE = "<answer>", "</answer>"

# Tags that hold no answer: the model talks about them, or copies the prompt's blank template.
_MENTION = re.compile(
    r"<answer>(?:"
    r"[\s`'\"*]{0,6}+(?:and|or|\.\.\.|\u2026|/)[\s`'\"*]{0,6}+</answer>"
    r"|\s?(?:</answer>)?[`'\"*]{0,3}+[ -](?:tags?|blocks?|format|markers?|sections?)\b"
    r"|(?:\.(?!\S)|[,)]|[`'\"][.,) ])"
    r"|\{\"\w+\": (?:\[\{\"\w+\": )?(?:ROW,|\[\[row, column\])[^<]{0,300}</answer>"
    r")|\b(?:in|inside|within|with|using|the) [`'\"]?<answer>(?:</answer>|(?= [a-z]{2,20} ))"
)


@dataclass(slots=True)
class Reply:
    submission: str
    tagged: bool
    text: str
    """The whole reply without its thinking."""


def read_reply(reply: object, thinking: bool = False) -> Reply:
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
        if opened:
            text = before + opened + after
    if not opened:
        # The prompt may have ended with the opening tag.
        inside, closed, _ = text.partition(CLOSE)
        return Reply(inside.strip() if closed and OPEN not in text else text, False, text)
    # A server leaves the closing tag out if it was the stop string.
    inside, closed, _ = after.partition(CLOSE)
    return Reply(inside.strip(), True, text if closed else text + CLOSE)
