"""Reading and repairing a JSON submission as models write it. Nothing is ever evaluated."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from gridplan_schema._validation import brief, validator
from .json_text import loads

MAX_CHARACTERS = 4_000_000
MAX_REPAIRED = 200_000
LARGEST_NUMBER = 1e18

Cell = tuple[int, int]

_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?\s*")
STARTS = "{", "\uff5b", "//", "/*", "#"
"""How a text that is worth repairing begins."""

# Each pattern of the repairs scans the text once.
# A closing quote is optional, so that an unclosed string is scanned once and not from every quote.
_STRING = r"""("(?:[^"\\]++|\\.?)*+"?|'(?:[^'\\]++|\\.?)*+'?)"""
_STRINGS = re.compile(_STRING, re.DOTALL)
_COMMENTS = re.compile(rf"{_STRING}|/\*.*?(?:\*/|\Z)|(?://|#)(?:(?!\}}\Z)[^\n])*+", re.DOTALL)
# An unquoted value runs to the next key, or to the end of its object.
_BARE_VALUES = re.compile(
    _STRING + r"""|:\s*+(?![\[{])((?:[^,:{}"']|\{[^:{}"']*+\}|,(?!\s*+["'}]))++)(?=[,}])""",
    re.DOTALL,
)
_ESCAPES = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_TRAILING_COMMA = re.compile(r",\s*+(?=[\]}])")
_FENCE_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9]*")
_CURLY_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_PYTHON = {"(": "[", ")": "]", "None": "null", "True": "true", "False": "false"}


def unfenced(submission: str) -> str:
    """Without a code fence or backticks."""
    parts = submission.split("```", 3)
    if len(parts) == 3 and not submission.lstrip().startswith("{"):
        language = _FENCE_LANGUAGE.match(parts[1])
        submission = parts[1][language.end() :] if language else parts[1]
    return submission.strip().strip("`").strip()


def repaired(text: str) -> str:
    """Fixes comments, Python syntax, curly quotes, trailing commas and stray backslashes.

    A formula, or any other value that JSON lacks, becomes text. It is never evaluated.
    """
    text = _COMMENTS.sub(lambda found: found[1] or " ", text)
    if not text.isascii():
        text = _plain_punctuation(text)
    parts = _STRINGS.split(_BARE_VALUES.sub(_quoted, text))
    for index, part in enumerate(parts):
        if index % 2 == 0:
            parts[index] = _from_python(part)
        elif part[0] == "'":
            parts[index] = json.dumps(part[1:-1].replace("\\'", "'"))
        else:
            parts[index] = _ESCAPES.sub(lambda found: found[1] or "\\\\", part)
    return "".join(parts)


def _plain_punctuation(text: str) -> str:
    """Curly quotes and full-width characters, outside strings."""
    parts = _STRINGS.split(text)
    parts[::2] = [normalize("NFKC", part).translate(_CURLY_QUOTES) for part in parts[::2]]
    return "".join(parts)


def _from_python(text: str) -> str:
    for python, plain in _PYTHON.items():
        text = text.replace(python, plain)
    return _TRAILING_COMMA.sub("", text)


def _quoted(found: re.Match[str]) -> str:
    # An unclosed bracket means a tuple whose next item is a string.
    if not (value := found[2]) or value.count("(") > value.count(")"):
        return found[0]
    try:
        loads(_from_python(value))
    except ValueError:
        return f":{json.dumps(value.strip())}"
    return found[0]


class Malformed(Exception):
    """A submission that is not in the kind's form. The message becomes the grade's detail."""


def read_object(submission: str) -> Mapping[str, Any]:
    """The JSON object in a submission, repaired if necessary."""
    if len(submission) > MAX_CHARACTERS:
        raise Malformed(f"the answer is longer than {MAX_CHARACTERS:,} characters")
    text = unfenced(submission)
    try:
        answer = loads(text)
    except ValueError:
        answer = None
        if len(text) <= MAX_REPAIRED and text.startswith(STARTS):
            with suppress(ValueError):
                answer = loads(repaired(text))
    if not isinstance(answer, dict):
        raise Malformed("the answer is not a JSON object")
    return answer


def fits_schema(kind: str, submission: str) -> bool:
    """Whether the submission is strict JSON that fits the kind's answer schema."""
    try:
        return validator(f"{kind}.answer")(loads(submission))
    except ValueError:
        return False


def field(answer: object, name: str) -> Any:
    """The value of a key that the answer, or an object inside it, must have."""
    if not isinstance(answer, Mapping) or name not in answer:
        raise Malformed(f'the answer has no "{name}"')
    return answer[name]


def number(value: object, name: str) -> float:
    """A number, with or without quotes."""
    if isinstance(value, str) and len(value) <= 40 and _NUMBER.fullmatch(value):
        value = float(value)
    if isinstance(value, int | float) and type(value) is not bool and abs(value) <= LARGEST_NUMBER:
        return value
    raise Malformed(f"{name} is {brief(value)}, not a number")


def claimed(answer: Mapping[str, Any], name: str) -> float | None:
    """An optional number, such as a stated cost. An unreadable one counts as missing."""
    try:
        return number(answer.get(name), name)
    except Malformed:
        return None


def integer(value: object, name: str) -> int:
    if type(value) is int and abs(value) <= LARGEST_NUMBER:
        return value
    read = number(value, name)
    if read != int(read):
        raise Malformed(f"{name} is {brief(value)}, not a whole number")
    return int(read)


def items(value: object, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise Malformed(f"{name} is {brief(value)}, not a list")
    return value


def cell(value: object, name: str) -> Cell:
    if not isinstance(value, list) or len(value) != 2:
        raise Malformed(f"{name} is {brief(value)}, not [row, column]")
    return integer(value[0], name), integer(value[1], name)
