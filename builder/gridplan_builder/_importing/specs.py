"""JSON and JSON Lines of `{"kind", "spec"}`."""

import json
import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from gridplan._data.slices import MAX_DIFFICULTY
from gridplan._grading.registry import KINDS
from gridplan_builder._files.json_records import read_json_records
from gridplan_builder._files.text import FileError, FileWarning, Origin
from gridplan_builder._generate.tables import COLUMNS
from gridplan_builder._tasks.baselines import ALL
from gridplan_schema._validation import brief, load_schema, unknown
from .results import TOO_DEEP, Candidate, Options, Results, prompt_hash

MAX_BYTES = 128 * 2**20
MAX_TASK_CHARACTERS = 16 * 2**20
FIELDS = ("kind", "spec", "tier", "difficulty")

_TIER = re.compile(r"[a-z0-9-]{1,64}")
_FORM = 'write each task as {"kind": ..., "spec": {...}}'


def read_specs(path: Path, options: Options) -> Results:
    ignored: set[str] = set()
    records = read_json_records(
        path, MAX_BYTES, MAX_TASK_CHARACTERS, strict=True, encoding=options.encoding
    )
    for line, position, value, error in records:
        origin = Origin(path, error.line if error else line, f"task {position}" if position else "")
        if error and error.too_deep:
            yield FileError(origin, TOO_DEEP)
        elif error:
            yield FileError(origin, f"{error.cause}; {error.remedy}")
        elif isinstance(value, dict):
            yield from _task(origin, value, ignored)
        else:
            yield FileError(origin, f"{brief(value)} is not a task; {_FORM}")


@cache
def _spec_fields(kind: str) -> list[str]:
    return list(load_schema(f"{kind}.spec").get("properties", ()))


def _task(origin: Origin, value: dict[str, Any], ignored: set[str]) -> Results:
    task = {name.strip().lower(): each for name, each in value.items() if each is not None}
    kind, spec, tier, difficulty = map(task.get, FIELDS)
    kind, tier = (each.strip().lower() if isinstance(each, str) else each for each in (kind, tier))
    known = isinstance(kind, str) and kind in KINDS
    absent = [name for name in FIELDS if name not in task]
    missing = [name for name in absent if name in ("kind", "spec")]
    causes = []
    # A dataset's own columns cause no warning, so that its rows can be imported as they are.
    for name in [name for name in task if name not in COLUMNS.names][:20]:
        if close := get_close_matches(name[:64], absent, n=1, cutoff=0.7):
            hint = f"did you mean {close[0]!r}?"
            causes.append(f"the task has the unknown field {brief(name)}; {hint}")
            missing = [each for each in missing if each != close[0]]
        elif known and name in _spec_fields(kind):
            causes.append(f"{brief(name)} is outside the spec; move it inside")
        elif name not in ignored and len(ignored) < 20:
            ignored.add(name)
            yield FileWarning(origin, f"the field {brief(name)} is not kept, here or further on")
    if missing:
        causes.append(f"the task lacks {' and '.join(map(repr, missing))}; {_FORM}")
    if kind is not None and not known:
        causes.append(unknown("kind", kind, KINDS))
    if tier and not (isinstance(tier, str) and _TIER.fullmatch(tier) and tier != ALL):
        remedy = f"use up to 64 letters, digits and hyphens, other than {ALL!r}"
        causes.append(f"tier is {brief(tier)}; {remedy}")
        tier = None
    if difficulty is True or difficulty not in (None, *range(1, MAX_DIFFICULTY + 1)):
        remedy = f"give a whole number from 1 to {MAX_DIFFICULTY}"
        causes.append(f"difficulty is {brief(difficulty)}; {remedy}")
        difficulty = None
    yield from (FileError(origin, cause) for cause in causes)
    if known and spec is not None:
        text = spec if isinstance(spec, str) else json.dumps(spec, separators=(",", ":"))
        tier = tier or str(kind).rpartition("-v")[0]
        prompt = prompt_hash(task["prompt"]) if "prompt" in task else None
        level = difficulty and int(difficulty)
        yield Candidate(origin, tier, str(kind), text, level, prompt=prompt)
