"""What in a reply's text is not for the reader: thinking, and all that follows the turn's end."""

import re

_NAME = r"[\w:\u2581-]{0,24}"
_WORDS = r"think(?:ing)?|thought|(?<=[|_])reasoning|inner_prefix|inner_suffix"
# A mark is a bracketed name with a word for thinking in it. Harmony and Gemma name a channel.
_MARKS = re.compile(
    r"(?i:[<\u25c1][|\uff5c]?(?!no_)"
    rf"(?P<name>/?{_NAME}?(?<![a-z])(?:{_WORDS})(?![a-z]){_NAME})"
    r"(?:\s\w+=[^<>]{0,80})?[|\uff5c]?[>\u25b7]"
    r"|\[(?P<square>think|/think(?:ing)?|/thought)\]"
    r"|<\|channel\|>\s?(?:analysis|commentary)|<\|channel>thought"
    r"|(?P<final><\|channel\|>\s?final[^<]{0,20}(?:<\|constrain\|>[^<]{0,20})?<\|message\|>"
    r"|<channel\|>|<\|content_text\|>))"
)
_CLOSING_NAME = re.compile(r"^/|(?<![a-z])(?:end|stop|close|suffix)", re.IGNORECASE)
# Trainers decode without special tokens, which leaves these words of harmony's channels.
_BARE_ANALYSIS = re.compile(r"analysis[^\s:;,.!?/'\u2019\u2013\u2014-]")
_BARE_FINAL = "assistantfinal"

# Harmony has `<|end|>` between the messages of one turn.
_TURN_END = re.compile(
    r"(?:<|\[(?=\|))[|\uff5c]?(?:\w{2,12}:)?"
    r"(?:end.?of.?(?:text|turn|sentence|sequence)(?:_token)?|eo[st](?:_id)?|eom(?:_id)?|(?:im|role)_end)"
    r"[|\uff5c]?[>\]]|<\|(?:return|call|user|observation)\|>|<\|end\|>(?!\s?<\|start\|>assistant)"
    r"|<turn\|>|</s>",
    re.IGNORECASE,
)
_STRUCK_OUT = re.compile(r"(?<=.)<s>[^<]{0,500}</s>|^<s>[^<]{1,40}</s>(?=.)", re.DOTALL)
_OPENING_NAME = re.compile(r"[<\[][^<>\[\]]{0,24}(?:think|thought)", re.IGNORECASE)
_TOOL_MESSAGE = re.compile(r"<(tool_(?:response|result|output))>.*?(?:</\1>|\Z)", re.DOTALL)


def visible_text(text: str, thinking: bool) -> str:
    """With `thinking`, the chat template opened the thinking before the text began."""
    text = _own_turn(text)
    if _BARE_ANALYSIS.match(text) or (thinking and _BARE_FINAL in text):
        _, final, text = text.rpartition(_BARE_FINAL)
        text, thinking = text.lstrip(), not final
    start, stop = 0, 0 if thinking else None
    for mark in _MARKS.finditer(text):
        if _closes(mark):
            start, stop = mark.end(), None
        elif stop is None:
            stop = mark.start()
    return text[start:stop].lstrip() if start else text[:stop]


def closes_thinking(text: str) -> bool:
    return _BARE_FINAL in text or any(map(_closes, _MARKS.finditer(_own_turn(text))))


def began_in_thinking(text: str) -> bool:
    """Whether the first mark is a closing one, which shows that the chat template had opened."""
    first = _MARKS.search(text := _own_turn(text))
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
    return bool(mark["final"] or _CLOSING_NAME.search(mark["name"] or mark["square"] or ""))


def _own_turn(text: str) -> str:
    if "<tool_" in text:
        text = _TOOL_MESSAGE.sub("", text)
    if "<s>" in text:
        text = _STRUCK_OUT.sub("", text)
    end = _TURN_END.search(text)
    return text[: end.start()] if end else text
