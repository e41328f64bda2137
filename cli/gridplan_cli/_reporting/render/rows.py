"""One flat row a rollout, as CSV, JSON Lines or Parquet."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan_cli._reporting.measure import Result
from gridplan_cli._reporting.read import RUN_FILES, Failure, Rollout

COLUMNS = {
    **dict.fromkeys(("run", "model", "subset", "split", "tier", "kind"), "string"),
    "difficulty": "int64",
    **dict.fromkeys(("id", "outcome", "verdict"), "string"),
    "success": "bool",
    "quality": "float64",
    "detail": "string",
    **dict.fromkeys(("prompt_tokens", "completion_tokens", "reasoning_tokens"), "int64"),
    "reply": "string",
}
BATCH_CHARACTERS = 2**22
# A spreadsheet takes a cell for a formula if it begins with one of these, even after white space.
_FORMULA_STARTS = "=", "+", "-", "@"

Flat = dict[str, Any]
Sink = Callable[[Flat], object]
RowWriter = Callable[[str, Rollout, Result], object]


def check_rows_path(path: Path | None, inputs: Sequence[Path]) -> None:
    if path is None:
        return
    if path.is_dir() or path.suffix.lower() not in _SINKS:
        raise GridplanError(f"--rows is {path}; name a file that ends in .csv, .jsonl or .parquet")
    if path.name in RUN_FILES or (
        path.exists() and any(it.exists() and path.samefile(it) for it in inputs)
    ):
        raise GridplanError(f"--rows would overwrite replies in {path}; give it another name")


@contextmanager
def row_writer(path: Path | None) -> Iterator[RowWriter]:
    """Replaces `path` only with a whole file."""
    if path is None:
        yield lambda *_: None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".rows.", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with _SINKS[path.suffix.lower()](draft) as sink:
            yield lambda *given: sink(_flat(*given))
        draft.replace(path)


def _flat(run: str, rollout: Rollout, result: Result) -> Flat:
    row, reply, grade = rollout.row, rollout.reply, result.grade
    found = {
        "run": run,
        "model": rollout.model,
        **rollout.data._asdict(),
        **row,
        "outcome": result.outcome,
        **{
            name: getattr(grade, name, None) for name in ("verdict", "success", "quality", "detail")
        },
        **{f"{name}_tokens": count for name, count in rollout.tokens._asdict().items()},
        **(
            {"reply": None, "detail": reply.message}
            if isinstance(reply, Failure)
            else {"reply": reply}
        ),
    }
    # Half of a surrogate pair has no UTF-8.
    return {
        name: value.encode(errors="replace").decode()
        if isinstance(value := found[name], str)
        else value
        for name in COLUMNS
    }


@contextmanager
def _csv(path: Path) -> Iterator[Sink]:
    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
        return f"'{value}" if risky else value

    # The byte order mark tells Excel that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        (writer := csv.writer(file)).writerow(COLUMNS)
        yield lambda flat: writer.writerow(map(as_text, flat.values()))


@contextmanager
def _json_lines(path: Path) -> Iterator[Sink]:
    with path.open("w", encoding="utf-8", newline="") as file:
        yield lambda flat: file.write(json.dumps(flat) + "\n")


@contextmanager
def _parquet(path: Path) -> Iterator[Sink]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, batch, size = pa.schema(COLUMNS.items()), list[Flat](), 0

    def add(flat: Flat) -> None:
        nonlocal size
        batch.append(flat)
        if (size := size + 1000 + len(flat["reply"] or "")) > BATCH_CHARACTERS:
            writer.write_table(pa.Table.from_pylist(batch, schema))
            batch[:], size = [], 0

    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        yield add
        writer.write_table(pa.Table.from_pylist(batch, schema))


_SINKS = {".csv": _csv, ".jsonl": _json_lines, ".parquet": _parquet}
