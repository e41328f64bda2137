"""Reading a JSON submission as models write it. Nothing is ever evaluated."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gridplan._grading.json_text import loads
from gridplan._grading.repairs import STARTS, repaired, unfenced
from gridplan_schema._validation import brief, validator

MAX_CHARACTERS = 4_000_000
MAX_REPAIRED = 200_000
LARGEST_NUMBER = 1e18

_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?\s*")

Cell = tuple[int, int]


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
