"""JSON and JSON Lines of `{"kind", "spec"}`, decoded a task at a time so that each has a line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from gridplan._grading import KINDS
from gridplan_builder._files import open_text
from gridplan_builder._generate import COLUMNS
from gridplan_builder._importing.findings import (
    TOO_DEEP,
    Candidate,
    Caution,
    Fault,
    Findings,
    Options,
    Origin,
)
from gridplan_builder._tasks import ALL
from gridplan_schema._validation import brief, load_schema, unknown

MAX_BYTES = 128 * 2**20
MAX_TASK_CHARACTERS = 16 * 2**20
FIELDS = ("kind", "spec", "tier", "difficulty")

_GAP = re.compile(r"(?:[\s,\ufeff\x1e]++|(?://|#|```).*+)*+")
_LIST = re.compile(r'\[|(\{\s*"tasks"\s*:\s*\[)')
_LIST_END = {"]": re.compile(r"\]"), "]}": re.compile(r"\]\s*\}")}
_TIER = re.compile(r"[a-z0-9-]{1,64}")
_FORM = 'write each task as {"kind": ..., "spec": {...}}'
_JSON_RULES = "JSON has straight double quotes, no comments and no comma before a closing bracket"


def read_specs(path: Path, options: Options) -> Findings:
    with open_text(path, MAX_BYTES) as stream:
        text = stream.read()
    ignored: set[str] = set()
    for origin, value in _values(path, text):
        if isinstance(value, Fault):
            yield value
        elif isinstance(value, dict):
            yield from _task(origin, value, ignored)
        else:
            yield Fault(origin, f"{brief(value)} is not a task; {_FORM}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise KeyError(f"the field {brief(name)} is given twice; keep one")
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _decode(text: str, start: int) -> tuple[Any, int]:
    """The value at `start` and its length. A growing window keeps a huge one out of memory."""
    size = 1024
    while True:
        try:
            return _DECODER.raw_decode(text[start : start + size])
        except json.JSONDecodeError as error:
            cut_short = error.pos > size - 16 or error.msg.startswith("Unterminated")
            if not cut_short or start + size >= len(text):
                raise
        if size >= MAX_TASK_CHARACTERS:
            raise KeyError(f"the task is over the limit of {size:,} characters; make it smaller")
        size *= 4


def _values(path: Path, text: str) -> Iterator[tuple[Origin, Any]]:
    """Each task's value or fault, whether tasks follow one another or stand in a list."""
    at, counted, line, closing, number = 0, 0, 1, "", 0
    while (gap := _GAP.match(text, at)) and (at := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if not closing and (opening := _LIST.match(text, at)):
            at, closing = opening.end(), "]}" if opening[1] else "]"
        elif closing and (end := _LIST_END[closing].match(text, at)):
            at, closing = end.end(), ""
        else:
            number += 1
            origin = Origin(path, line, f"task {number}" if closing else "")
            try:
                value, length = _decode(text, at)
            except (ValueError, KeyError, RecursionError) as error:
                following = _next_task(text, at)
                yield origin, _fault(origin, error, text, at, following)
                if following == len(text):
                    return
                at = following
            else:
                yield origin, value
                at += length
    if closing:
        yield Origin(path), Fault(Origin(path, line), f"the list is never closed; add {closing}")


def _next_task(text: str, at: int) -> int:
    """Where to go on after a broken task: the next line with its indent that opens an object."""
    indent = text[text.rfind("\n", 0, at) + 1 : at]
    found = text.find(f"\n{indent}{{", at)
    return len(text) if found < 0 else found


def _fault(origin: Origin, error: Exception, text: str, at: int, following: int) -> Fault:
    if isinstance(error, RecursionError):
        return Fault(origin, TOO_DEEP)
    if isinstance(error, KeyError):
        return Fault(origin, error.args[0])
    if not isinstance(error, json.JSONDecodeError):
        return Fault(origin, "a number has thousands of digits; shorten it")
    if (stop := at + error.pos) >= following:
        return Fault(origin, "the task is not valid JSON: it is cut short; close its brackets")
    column, cause = stop - text.rfind("\n", 0, stop), error.msg.removesuffix(" at")
    return Fault(
        origin._replace(line=origin.line + error.lineno - 1),
        f"this is not valid JSON at column {column}, {brief(text[stop : stop + 16])}: "
        f"{cause[0].lower()}{cause[1:]}; {_JSON_RULES}",
    )


@cache
def _spec_fields(kind: str) -> list[str]:
    return list(load_schema(f"{kind}.spec").get("properties", ()))


def _task(origin: Origin, value: dict[str, Any], ignored: set[str]) -> Findings:
    task = {name.strip().lower(): each for name, each in value.items() if each is not None}
    kind, spec, tier, difficulty = map(task.get, FIELDS)
    kind, tier = (each.strip().lower() if isinstance(each, str) else each for each in (kind, tier))
    known = isinstance(kind, str) and kind in KINDS
    causes, missing = [], [name for name in FIELDS[:2] if name not in task]
    # A dataset's own columns pass unremarked, so that its rows can be imported as they are.
    for name in [name for name in task if name not in COLUMNS.names][:20]:
        absent = [each for each in FIELDS if each not in task]
        if close := get_close_matches(name[:64], absent, n=1, cutoff=0.7):
            causes.append(
                f"the task has the unknown field {brief(name)}; did you mean {close[0]!r}?"
            )
            missing = [each for each in missing if each != close[0]]
        elif known and name in _spec_fields(kind):
            causes.append(f"{brief(name)} stands outside the spec; move it inside")
        elif name not in ignored and len(ignored) < 20:
            ignored.add(name)
            yield Caution(origin, f"the field {brief(name)} is not kept, here or further on")
    if missing:
        causes.append(f"the task lacks {' and '.join(map(repr, missing))}; {_FORM}")
    if kind is not None and not known:
        causes.append(unknown("kind", kind, KINDS))
    if tier and not (isinstance(tier, str) and _TIER.fullmatch(tier) and tier != ALL):
        causes.append(
            f"tier is {brief(tier)}; use up to 64 letters, digits and hyphens, other than {ALL!r}"
        )
        tier = None
    if difficulty is not None and (difficulty is True or difficulty not in (1, 2, 3, 4, 5)):
        causes.append(f"difficulty is {brief(difficulty)}; give a whole number from 1 to 5")
        difficulty = None
    yield from (Fault(origin, cause) for cause in causes)
    if known and spec is not None:
        text = spec if isinstance(spec, str) else json.dumps(spec, separators=(",", ":"))
        tier = tier or str(kind).rpartition("-v")[0]
        yield Candidate(origin, tier, str(kind), text, difficulty and int(difficulty))
