"""Finding a run of verifiers on disk, and reading it a line at a time."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan_cli._reporting.rollouts import Rollout
from gridplan_cli._reporting.settings import classic_model
from gridplan_cli._reporting.traces import rollouts_in
from gridplan_cli._reporting.wording import counted

RUN_FILES = ("traces.jsonl", "results.jsonl")
MAX_LINE_BYTES = 256 * 2**20
MAX_FOLDERS = 10_000
MAX_NAMED = 5


def find_run(path: Path) -> Path:
    """The file of rollouts that `path` is, holds, or has one of beneath it."""
    path = Path(os.path.expanduser(path))
    if not path.exists():
        raise GridplanError(f"there is no run at {path}; name the folder that the evaluation wrote")
    if not path.is_dir():
        return path
    found = list(islice(_runs_under(path), MAX_NAMED + 1))
    if not found:
        raise GridplanError(
            f"{path} holds no {' or '.join(RUN_FILES)}; name the folder that `gridplan eval` or "
            "`vf-eval` wrote (verifiers 0.3's vf-eval saves only with --save-results)"
        )
    if len(found) > 1:
        names = [str(file.parent) for file in found[:MAX_NAMED]] + ["..."] * len(found[MAX_NAMED:])
        raise GridplanError("\n  ".join([f"{path} holds several runs; name one of them:", *names]))
    return found[0]


def _runs_under(top: Path) -> Iterator[Path]:
    for seen, (folder, folders, files) in enumerate(os.walk(top)):
        if seen == MAX_FOLDERS:
            raise GridplanError(f"{top} has over {MAX_FOLDERS:,} folders; name the run's own")
        own = [Path(folder, name) for name in RUN_FILES if name in files]
        folders[:] = [] if own else sorted(name for name in folders if not name.startswith("."))
        yield from own[:1]


def read_run(file: Path, notes: list[str]) -> Iterator[Rollout]:
    """Every rollout in `file`. Lines that are not whole are left out, and `notes` says so."""
    model, whole, damaged, first = classic_model(file), 0, 0, 0
    for number, line in _lines(file):
        record = _record(line)
        if record is not None:
            whole += 1
            yield from rollouts_in(record, f"{file}, line {number}", model)
        elif line.endswith(b"\n"):
            damaged, first = damaged + 1, first or number
        else:
            notes.append(
                f"The file is cut off in line {number}, which is left out: "
                "the run was interrupted, or is still going."
            )
    if damaged and not whole:
        raise GridplanError(
            f"{file}, line {first}: this is not a rollout in JSON; name a run's folder, "
            "or give a file of ids and replies to `gridplan grade`"
        )
    if not whole:
        raise GridplanError(
            f"{file} holds no finished rollout yet; let the run go on, or resume it"
        )
    if damaged:
        notes.append(f"Left out {counted(damaged, 'damaged line')}, the first at line {first}.")


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    with file.open("rb") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise GridplanError(
                    f"{file}, line {number}: the line is over the limit of "
                    f"{MAX_LINE_BYTES // 2**20} MiB; delete it"
                )
            if not line.isspace():
                yield number, line


def _record(text: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
