"""Finding the submission in a reply, outside its thinking, in time linear in its length."""

import re
from dataclasses import dataclass

from .responses import read_turn

_NAME = r"[\w:\u2581-]{0,24}"
_WORDS = r"think(?:ing)?|thought|(?<=[|_])reasoning|inner_prefix|inner_suffix"
_TAG = (
    rf"[|\uff5c]?(?!no_)/?{_NAME}?(?<![a-z])(?:{_WORDS})(?![a-z]){_NAME}"
    r"(?:\s\w+=[^<>]{0,80})?[|\uff5c]?[>\u25b7]"
)
_FINAL = (
    r"\|channel\|>\s?final[^<]{0,20}(?:<\|constrain\|>[^<]{0,20})?<\|message\|>"
    r"|channel\|>|\|content_text\|>"
)
# A mark opens or closes the thinking: a tag with one of `_WORDS`, or a Harmony or Gemma channel.
_ANGLE_MARKS = re.compile(
    rf"<(?!/?answer>)(?:{_TAG}|{_FINAL}|\|channel\|>\s?(?:analysis|commentary)|\|channel>thought)",
    re.IGNORECASE,
)
_MARKS = re.compile(
    rf"{_ANGLE_MARKS.pattern}|\u25c1{_TAG}|\[(?:think|/think(?:ing)?|/thought)\]", re.IGNORECASE
)
_CLOSING = re.compile(
    rf"<(?:{_FINAL})|\S*?(?:/|(?<![a-z])(?:end|stop|close|suffix))", re.IGNORECASE
)
# Trainers decode without special tokens, which leaves these words of harmony's channels.
_BARE_ANALYSIS = re.compile(r"analysis[^\s:;,.!?/'\u2019\u2013\u2014-]")
_BARE_FINAL = "assistantfinal"

# Harmony has `<|end|>` between the messages of one turn.
_TURN_END = re.compile(
    r"<(?!/?answer>)(?:[|\uff5c]?(?:\w{2,12}:)?"
    r"(?:end.?of.?(?:text|turn|sentence|sequence)(?:_token)?|eo[stm](?:_id)?|(?:im|role)_end)"
    r"[|\uff5c]?[>\]]|\|(?:return|call|user|observation)\|>|\|end\|>(?!\s?<\|start\|>assistant)"
    r"|turn\|>|/s>)",
    re.IGNORECASE,
)
_STRUCK_OUT = re.compile(r"(?<=.)<s>[^<]{0,500}</s>|^<s>[^<]{1,40}</s>(?=.)", re.DOTALL)
_OPENING_NAME = re.compile(r"[<\[][^<>\[\]]{0,24}(?:think|thought)", re.IGNORECASE)
_TOOL_MESSAGE = re.compile(r"<(tool_(?:response|result|output))>.*?(?:</\1>|\Z)", re.DOTALL)


def visible_text(text: str, thinking: bool) -> str:
    """The text outside the thinking. With `thinking`, the chat template already opened it."""
    text = _own_turn(text)
    if _BARE_ANALYSIS.match(text) or (thinking and _BARE_FINAL in text):
        _, final, text = text.rpartition(_BARE_FINAL)
        text = text.lstrip()
        thinking = not final
    start = position = 0
    stop = 0 if thinking else None
    # Scanning for one opening character is several times faster than for three.
    marks = _MARKS if "[" in text or "\u25c1" in text else _ANGLE_MARKS
    while mark := marks.search(text, position):
        position = mark.end()
        if _closes(mark):
            start, stop = position, None
        elif stop is None:
            stop = mark.start()
    return text[start:stop].lstrip() if start else text[:stop]


def closes_thinking(text: str) -> bool:
    return _BARE_FINAL in text or any(map(_closes, _MARKS.finditer(_own_turn(text))))


def began_in_thinking(text: str) -> bool:
    """Whether the first mark closes the thinking, which the chat template must have opened."""
    text = _own_turn(text)
    first = _MARKS.search(text)
    # A channel for the final text needs no thinking before it.
    if first is None or not _closes(first) or first[0].startswith(("<|channel", "<|content")):
        return False
    return not _OPENING_NAME.search(text, 0, first.start())


def opens_thinking(prompt: str) -> bool:
    """Whether a prompt, as a chat template renders it, ends in a mark that opens the thinking."""
    marks = list(_MARKS.finditer(prompt))
    if not marks or _closes(marks[-1]):
        return False
    return prompt[marks[-1].end() :].strip() in ("", "<|message|>")


def _closes(mark: re.Match[str]) -> bool:
    return bool(_CLOSING.match(mark[0]))


def _own_turn(text: str) -> str:
    """Without tool results that the model made up, and without text after its turn."""
    if "<tool_" in text:
        text = _TOOL_MESSAGE.sub("", text)
    if "<s>" in text:
        text = _STRUCK_OUT.sub("", text)
    # Some models write `[|endofturn|]`. The pattern is faster with a single opening character.
    end = _TURN_END.search(text.replace("[|", "<|"))
    return text[: end.start()] if end else text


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
