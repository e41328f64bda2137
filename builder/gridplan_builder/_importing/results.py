"""What every reader is given, and what it yields: tasks, errors and warnings."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from gridplan import GridplanError
from gridplan_builder._files.text import FileError, FileWarning, Origin, WrongEncoding, open_text
from gridplan_builder._tasks.rows import MAX_NESTING
from gridplan_schema._validation import brief

DEFAULT_SAMPLES = 100
MAX_SIDE = 1024
TOO_DEEP = f"the task is nested more than {MAX_NESTING} deep, which is the limit"


@dataclass(frozen=True)
class Options:
    """The options of `gridplan import` of the same names."""

    samples: int | None
    seed: int
    split: str
    max_moves: int | None
    window: int | None
    band: int | None
    nodata: list[float]
    cell_unit: str | None
    height_unit: str | None
    encoding: str | None
    license: str | None


class Candidate(NamedTuple):
    """A task that has yet to be validated and solved."""

    origin: Origin
    tier: str
    kind: str
    spec: Any
    """A JSON value, or its text, which takes a tenth of the memory while the task waits."""
    difficulty: int | None = None
    check_optimum: Callable[[Any], str | None] | None = None
    """Takes the solver's optimum. Returns an error message if the file contradicts it."""
    skippable: bool = False
    """Whether an error in it is only a warning, provided that its file has a valid task."""
    prompt: bytes | None = None
    """`prompt_hash` of the prompt that the file gives, if it gives one."""
    from_osm: bool = False
    """Whether the card must credit OpenStreetMap."""


Results = Iterator[Candidate | FileError | FileWarning]


def located(origin: Origin, error: GridplanError | OSError) -> FileError:
    """Gives an error the place that was being read, unless it has an origin already."""
    if isinstance(error, WrongEncoding):
        return FileError(error.origin, f"{error.cause}, or give --encoding")
    if isinstance(error, FileError):
        return error
    if isinstance(error, OSError):
        return FileError(origin, f"{error.strerror or error}; check permissions and disk space")
    return FileError(origin, str(error))


def left_out(error: FileError) -> FileWarning:
    return FileWarning(error.origin, f"left out, as {error.cause}")


def prompt_hash(prompt: Any) -> bytes:
    """Bare text counts as one message from the user."""
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return sha256(json.dumps(messages, sort_keys=True).encode()).digest()


def fewer_than_asked(path: Path, count: int, options: Options) -> Iterator[FileWarning]:
    if count < (asked := options.samples or DEFAULT_SAMPLES):
        yield FileWarning(Origin(path), f"distinct tasks ran out at {count:,} of {asked:,}")


def encoding_warning(origin: Origin, file: Path, max_bytes: int) -> Iterator[FileWarning]:
    """Windows-1252 is only a guess, so the user is shown a word as it was read."""
    with open_text(file, max_bytes) as stream:
        for line, text in enumerate(stream if stream.encoding == "cp1252" else (), 1):
            if not text.isascii() and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
                yield FileWarning(
                    origin._replace(line=line),
                    "the text is not UTF-8, and is read as Windows-1252 (cp1252), which gives "
                    f"{brief(word[0])}; if that is wrong, give --encoding, such as cp1250",
                )
                return
