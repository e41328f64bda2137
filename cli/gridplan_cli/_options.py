"""Options that several commands share."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gridplan._data.slices import MAX_DIFFICULTY
from gridplan._data.views import VIEWS

if TYPE_CHECKING:
    from gridplan_cli._reporting.reports import Output

DATASET_HELP = "a folder, or OWNER/NAME[@REVISION] on the Hub (default: the packaged release)"


def _bounded(parse: type[float], noun: str, least: float, most: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if least <= parse(text) <= most:
                return parse(text)
        raise argparse.ArgumentTypeError(f"{text!r} is not a {noun} from {least} to {most:,}")

    return read


whole_number = partial(_bounded, int, "whole number")
number = partial(_bounded, float, "number")


def difficulty_range(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,3})\s*(?:[-\u2013]\s*([0-9]{1,3})\s*)?", text)
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MAX_DIFFICULTY:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a number from 1 to {MAX_DIFFICULTY}, or a range such as 1-5"
        )
    return int(found[1]), int(found[2] or found[1])


def add_slice(add: Callable[..., object]) -> None:
    """`add` is the `add_argument` of a parser or of a group."""
    add("--tier", action="append", metavar="NAME", help="only this tier; repeatable")
    add("--difficulty", type=difficulty_range, metavar="A-B", help="only these levels")


def add_view(add: Callable[..., object], skip: bool = True) -> None:
    add("--view", choices=VIEWS, help="how a model sees the tasks (default: as they are stored)")
    if skip:
        add("--skip-unviewable", action="store_true", help="leave out tasks that lack the view")


def add_selection(add: Callable[..., object], split: str) -> None:
    add("--subset", action="append", metavar="NAME", help="repeatable, or all (default: route)")
    add("--split", default=split, metavar="NAME", help=f"default: {split}")
    add_slice(add)
    add("--dataset", metavar="DATASET", help=DATASET_HELP)
    add("-n", type=whole_number(1, 10**9), metavar="N", help="the first N tasks of each subset")


def add_json(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_thinking(add: Callable[..., object]) -> None:
    add("--thinking", action="store_true", help="the chat template opens the <think> block")


def add_output(parser: argparse.ArgumentParser) -> None:
    """The output formats of a report."""
    add, printed = parser.add_argument, parser.add_mutually_exclusive_group()
    add("--html", type=Path, metavar="FILE", help="also write a page with charts and a gallery")
    add("--rows", type=Path, metavar="FILE", help="also write the rollouts: CSV, JSONL or Parquet")
    add("--overwrite", action="store_true", help="let --rows replace any file")
    add("--show-held-out", action="store_true", help="put a test split's tasks on the page")
    printed.add_argument("--full", action="store_true", help="print every table")
    printed.add_argument("--table", choices=("markdown", "latex"), help="print only the table")
    add_json(printed)


def output_of(args: argparse.Namespace) -> "Output":
    from gridplan_cli._reporting.reports import Output

    form = "json" if args.json else "full" if args.full else args.table or "text"
    return Output(form, args.html, args.rows, args.show_held_out, args.overwrite)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    count = whole_number(1, 1024)
    parser.add_argument("--jobs", type=count, metavar="N", help="processes (default: all cores)")
