"""`gridplan export`."""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data.dataset import open_dataset
from gridplan._data.splits import TRAIN
from gridplan._data.views import TEXT
from gridplan._grading.grading import TOOLS
from gridplan_cli._options import add_selection, add_view, whole_number
from gridplan_cli._own_answer import blaming_own_answer
from gridplan_cli._records import check_replaceable_file, not_replaceable, record_writer
from gridplan_cli._terminal import progress_bar, say

SUFFIXES = (".jsonl", ".parquet")
CHATS_COMPARED = 50

Tasks = tuple[str, int, Iterator[dict[str, Any]]]
"""A view, a count and the rows."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="ending in .jsonl or .parquet")
    add("--overwrite", action="store_true", help="replace FILE even if it is not an export")
    add(
        "--reasoning",
        action="store_true",
        help="derive each answer, or leave its task out",
    )
    add_view(add)
    add_selection(parser.add_argument_group("tasks").add_argument, TRAIN)
    add = parser.add_argument_group("fresh tasks, in place of a dataset's").add_argument
    add("--stream", action="store_true", help="-n from the endless stream (default subset: ladder)")
    add("--seed", type=whole_number(0, 2**53), metavar="N", help="default: 0")
    add("--recipe", type=Path, metavar="FILE", help="for levels of your own")


def run(args: argparse.Namespace) -> int:
    from gridplan_builder._tasks.worked import MAX_TRACE_CHARACTERS, solved_chat
    from gridplan_cli._chats import chat_form

    if args.file.is_dir() or args.file.suffix.lower() not in SUFFIXES:
        raise GridplanError(f"{args.file} must be a file that ends in {' or '.join(SUFFIXES)}")
    view, total, rows = _streamed(args) if args.stream else _stored(args)
    columns, record_of = chat_form(args.file.suffix.lower(), view)
    check_replaceable_file(args.file, columns, args.overwrite)
    if not args.overwrite and _holds_other_replies(args.file, args.dataset):
        raise not_replaceable(args.file, "holds replies that export did not write")
    wanted = "a game that the reference player wins"
    if args.reasoning:
        wanted = f"a trace that derives a right answer in {MAX_TRACE_CHARACTERS:,} characters"
    written = 0
    with record_writer(args.file, columns) as write, progress_bar(total) as advance:
        for row in rows:
            with blaming_own_answer(row):
                chat = solved_chat(row, reasoning=args.reasoning, view=view)
            if chat:
                tools = {TOOLS: row[TOOLS]} if view == TOOLS else {}
                write({"id": row["id"], **record_of(chat), **tools})
                written += 1
            advance("export", 1)
        if total and not written:
            raise GridplanError(
                f"nothing to write: none of the {total:,} tasks has {wanted}; choose "
                f"lower difficulties or other tiers{', or leave out --reasoning' * args.reasoning}"
            )
    say(f"Wrote {written:,} solved tasks to {args.file}")
    if written < total:
        say(f"Left out {total - written:,} of {total:,} tasks, which lack {wanted}.")
    if args.split != TRAIN:
        say(f"They are from {args.split}: a model trained on them cannot be evaluated there.")
    return 0


def _stored(args: argparse.Namespace) -> Tasks:
    from gridplan_cli._viewing import chosen_tasks

    if args.seed is not None or args.recipe:
        raise GridplanError("--seed and --recipe are for --stream; add it, or leave them out")
    parts = chosen_tasks(args, open_dataset(args.dataset))
    rows = (part.shown(row) for part in parts for row in part.rows())
    return parts[0].view, sum(part.count for part in parts), rows


def _streamed(args: argparse.Namespace) -> Tasks:
    from gridplan_builder import stream

    if not args.n or args.dataset or args.split != TRAIN or len(args.subset or ()) > 1:
        raise GridplanError("--stream needs -n, and takes one --subset and no --dataset or --split")
    if args.skip_unviewable:
        raise GridplanError("--stream skips nothing; choose with --tier and --difficulty")
    [subset] = args.subset or ["ladder"]
    view = args.view or TEXT
    rows = stream(subset, args.tier, args.difficulty, args.seed or 0, 0, view, recipe=args.recipe)
    return view, args.n, islice(rows, args.n)


def _holds_other_replies(path: Path, dataset: str | None) -> bool:
    """A model's chats can have an export's columns, so the replies to known tasks are compared."""
    from gridplan_builder._tasks.worked import solved_chat

    if not (path.exists() and path.stat().st_size):
        return False
    try:
        replies = {each["id"]: _replies(each["messages"]) for each in _first_records(path)}
    except (TypeError, LookupError, ValueError):
        return True
    for row in _first_rows_with(set(replies), dataset):
        with blaming_own_answer(row):
            chats = (solved_chat(row, reasoning=each) for each in (False, True))
            if replies[row["id"]] not in map(_replies, filter(None, chats)):
                return True
    return False


def _first_records(path: Path) -> list[dict[str, Any]]:
    import pyarrow.parquet as pq

    if path.suffix.lower() == ".parquet":
        with pq.ParquetFile(path) as file:
            batches = file.iter_batches(CHATS_COMPARED, columns=["id", "messages"])
            return [record for batch in islice(batches, 1) for record in batch.to_pylist()]
    with path.open(encoding="utf-8-sig") as lines:
        return list(map(json.loads, islice(filter(str.strip, lines), CHATS_COMPARED)))


def _replies(chat: list[Any]) -> list[str]:
    """Without tool calls, so that an export in one view may replace that in another."""
    messages = (json.loads(each) if isinstance(each, str) else each for each in chat)
    own = (each for each in messages if each["role"] == "assistant")
    contents = (each["content"] for each in own if not each.get("tool_calls"))
    return [each if isinstance(each, str) else each[-1]["text"] for each in contents]


def _first_rows_with(ids: set[str], dataset: str | None) -> list[dict[str, Any]]:
    """The rows with these ids in the first batch that has any, in the dataset or the release."""
    for source in map(open_dataset, dict.fromkeys([dataset, None])):
        for split in sorted(source.splits(), key=lambda each: each[1] == TRAIN):
            for batch in source.batches(*split):
                wanted = [each in ids for each in batch["id"].to_pylist()]
                if any(wanted):
                    return list(batch.filter(wanted).to_pylist())
    return []
