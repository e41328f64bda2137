"""`gridplan export`."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data import TEXT, TRAIN
from gridplan_cli._options import add_selection, add_view, selections_of, whole_number
from gridplan_cli._own_answer import blaming_own_answer
from gridplan_cli._terminal import say

SUFFIXES = (".jsonl", ".parquet")

Tasks = tuple[str, int, Iterator[dict[str, Any]]]
"""A view, a count and the rows."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="ending in .jsonl or .parquet")
    add("--reasoning", action="store_true", help="work each task out before the answer")
    add_view(add)
    add_selection(parser.add_argument_group("tasks").add_argument, TRAIN)
    add = parser.add_argument_group("fresh tasks, in place of a dataset's").add_argument
    add("--stream", action="store_true", help="-n from the endless stream (default subset: ladder)")
    add("--seed", type=whole_number(0, 2**53), metavar="N", help="default: 0")
    add("--recipe", type=Path, metavar="FILE", help="for levels of your own")


def run(args: argparse.Namespace) -> int:
    from gridplan_builder._tasks import solved_chat
    from gridplan_cli._chats import chat_form
    from gridplan_cli._progress import progress_bar
    from gridplan_cli._records import record_writer

    if args.file.is_dir() or args.file.suffix.lower() not in SUFFIXES:
        raise GridplanError(f"{args.file} must be a file that ends in {' or '.join(SUFFIXES)}")
    view, total, rows = _streamed(args) if args.stream else _stored(args)
    columns, record_of = chat_form(args.file.suffix.lower(), view)
    with record_writer(args.file, columns) as write, progress_bar(total) as advance:
        for row in rows:
            with blaming_own_answer(row):
                chat = solved_chat(row, reasoning=args.reasoning, view=view)
            write({"id": row["id"], **record_of(chat)})
            advance("export", 1)
    say(f"Wrote {total:,} solved tasks to {args.file}")
    if args.split != TRAIN:
        say(f"They are from {args.split}: a model trained on them cannot be evaluated there.")
    return 0


def _stored(args: argparse.Namespace) -> Tasks:
    from gridplan_cli._viewing import Viewed

    if args.seed is not None or args.recipe:
        raise GridplanError("--seed and --recipe are for --stream; add it, or leave them out")
    selections = selections_of(args, args.dataset)
    view = args.view or selections[0].source.view
    parts = [Viewed(each, view, args.n, args.skip_unviewable) for each in selections]
    rows = (part.shown(row) for part in parts for row in part.rows())
    return view, sum(part.count for part in parts), rows


def _streamed(args: argparse.Namespace) -> Tasks:
    from gridplan_builder import stream

    if not args.n or args.dataset or args.split != TRAIN or len(args.subset or ()) > 1:
        raise GridplanError("--stream needs -n, and takes one --subset and no --dataset or --split")
    if args.skip_unviewable:
        raise GridplanError("--stream skips nothing; choose with --tier and --difficulty")
    [subset], view = args.subset or ["ladder"], args.view or TEXT
    rows = stream(subset, args.tier, args.difficulty, args.seed or 0, 0, view, recipe=args.recipe)
    return view, args.n, islice(rows, args.n)
