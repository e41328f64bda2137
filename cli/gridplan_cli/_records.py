"""Writing records as CSV, JSON Lines or Parquet, by the file's suffix."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridplan._data import IMAGES, real_path, with_image_column

BATCH_CHARACTERS = 2**22
# A spreadsheet takes a cell for a formula if it begins with one of these, even after white space.
_FORMULA_STARTS = "=", "+", "-", "@"

Record = dict[str, Any]
Sink = Callable[[Record], object]
Columns = Mapping[str, Any]
"""Each column's Arrow type, or its name. The column `images` has a type of its own."""


@contextmanager
def record_writer(path: Path, columns: Columns) -> Iterator[Sink]:
    """Replaces `path` only with a whole file."""
    real_path(path.parent).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft.", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with SINKS[path.suffix.lower()](draft, columns) as sink:
            yield sink
        draft.replace(path)


@contextmanager
def _csv(path: Path, columns: Columns) -> Iterator[Sink]:
    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
        return f"'{value}" if risky else value

    # The byte order mark tells Excel that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        (writer := csv.writer(file)).writerow(columns)
        yield lambda record: writer.writerow(as_text(record[name]) for name in columns)


@contextmanager
def _json_lines(path: Path, _: Columns) -> Iterator[Sink]:
    with path.open("w", encoding="utf-8", newline="") as file:
        yield lambda record: file.write(json.dumps(record) + "\n")


@contextmanager
def _parquet(path: Path, columns: Columns) -> Iterator[Sink]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, batch, size = pa.schema(columns.items()), list[Record](), 0

    if IMAGES in columns:
        schema = with_image_column(schema.remove(schema.get_field_index(IMAGES)))

    def add(record: Record) -> None:
        nonlocal size
        batch.append(record)
        if (size := size + len(str(record))) > BATCH_CHARACTERS:
            writer.write_table(pa.Table.from_pylist(batch, schema))
            batch[:], size = [], 0

    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        yield add
        if batch:
            writer.write_table(pa.Table.from_pylist(batch, schema))


SINKS = {".csv": _csv, ".jsonl": _json_lines, ".parquet": _parquet}
