"""What every reader is given, and what it yields: tasks, faults and warnings."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from gridplan_builder._tasks.rows import MAX_NESTING

DEFAULT_SAMPLES = 100
MAX_SIDE = 1024
TOO_DEEP = f"the task is nested more than {MAX_NESTING} deep, which is the limit"


@dataclass(frozen=True)
class Options:
    samples: int | None = None
    seed: int = 0
    by_hash: bool = False
    max_moves: int | None = None
    window: int | None = None
    band: int | None = None
    nodata: tuple[float, ...] = ()
    cell_unit: str | None = None
    height_unit: str | None = None
    encoding: str | None = None
    licence: str | None = None


class Origin(NamedTuple):
    path: Path
    line: int = 0
    """From 1, or 0 for the file as a whole."""
    part: str = ""

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else ""
        return ", ".join(filter(None, (str(self.path), line, self.part)))


class Candidate(NamedTuple):
    """A task that has yet to be validated and solved."""

    origin: Origin
    tier: str
    kind: str
    spec: Any
    """A JSON value, or its text, which takes a tenth of the memory while the task waits."""
    difficulty: int | None = None
    check_optimum: Callable[[Any], str | None] | None = None
    """Given the solver's optimum, says how it contradicts the file, if it does."""
    dispensable: bool = False
    """Whether a fault in it is only a warning, so long as its file has a sound task."""
    prompt: bytes | None = None
    """`prompt_hash` of the prompt that the file gives, if it gives one."""


class Fault(NamedTuple):
    origin: Origin
    cause: str


class FileWarning(NamedTuple):
    origin: Origin
    cause: str


Results = Iterator[Candidate | Fault | FileWarning]


def left_out(fault: Fault) -> FileWarning:
    return FileWarning(fault.origin, f"left out, as {fault.cause}")


def prompt_hash(prompt: Any) -> bytes:
    """Bare text counts as one message from the user."""
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return sha256(json.dumps(messages, sort_keys=True).encode()).digest()


def fewer_than_asked(path: Path, count: int, options: Options) -> Iterator[FileWarning]:
    if count < (asked := options.samples or DEFAULT_SAMPLES):
        yield FileWarning(Origin(path), f"distinct tasks ran out at {count:,} of {asked:,}")
