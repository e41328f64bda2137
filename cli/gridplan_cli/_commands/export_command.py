"""`gridplan export`."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data import TRAIN
from gridplan_cli._options import add_selection, selections_of, whole_number
from gridplan_cli._terminal import say

SUFFIXES = (".jsonl", ".parquet")

Rows = Iterator[dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="ending in .jsonl or .parquet")
    add("--reasoning", action="store_true", help="work each task out before the answer")
    add_selection(parser.add_argument_group("tasks").add_argument, TRAIN)
    add = parser.add_argument_group("fresh tasks, in place of a dataset's").add_argument
    add("--stream", action="store_true", help="-n from the endless stream (default subset: ladder)")
    add("--seed", type=whole_number(0, 2**53), metavar="N", help="default: 0")
    add("--recipe", type=Path, metavar="FILE", help="for levels of your own")


def run(args: argparse.Namespace) -> int:
    import pyarrow as pa

    from gridplan_builder._tasks import solved_chat
    from gridplan_cli._progress import progress_bar
    from gridplan_cli._records import record_writer

    if args.file.is_dir() or args.file.suffix.lower() not in SUFFIXES:
        raise GridplanError(f"{args.file} must be a file that ends in {' or '.join(SUFFIXES)}")
    parts = _streamed(args) if args.stream else _stored(args)
    message = pa.struct([("role", pa.string()), ("content", pa.string())])
    columns, total = {"id": "string", "messages": pa.list_(message)}, sum(n for n, _ in parts)
    with record_writer(args.file, columns) as write, progress_bar(total) as advance:
        for count, rows in parts:
            for row in islice(rows, count):
                write({"id": row["id"], "messages": solved_chat(row, reasoning=args.reasoning)})
                advance("export", 1)
    say(f"Wrote {total:,} solved tasks to {args.file}")
    if args.split != TRAIN:
        say(f"They are from {args.split}: a model trained on them cannot be evaluated there.")
    return 0


def _stored(args: argparse.Namespace) -> list[tuple[int, Rows]]:
    if args.seed is not None or args.recipe:
        raise GridplanError("--seed and --recipe are for --stream; add it, or leave them out")
    selections = selections_of(args, args.dataset)
    return [(min(args.n or each.size, each.size), each.rows()) for each in selections]


def _streamed(args: argparse.Namespace) -> list[tuple[int, Rows]]:
    from gridplan_builder import stream

    if not args.n or args.dataset or args.split != TRAIN or len(args.subset or ()) > 1:
        raise GridplanError("--stream needs -n, and takes one --subset and no --dataset or --split")
    [subset] = args.subset or ["ladder"]
    return [
        (args.n, stream(subset, args.tier, args.difficulty, args.seed or 0, recipe=args.recipe))
    ]
