"""Options that several commands share."""

import argparse
import re
from collections.abc import Callable

from gridplan._data import MAX_DIFFICULTY

DATASET_HELP = "a folder, or OWNER/NAME[@REVISION] on the Hub (default: the packaged release)"


def whole_number(minimum: int, maximum: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        try:
            if minimum <= int(text) <= maximum:
                return int(text)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a whole number from {minimum} to {maximum:,}"
        )

    return read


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
    add(
        "--difficulty",
        type=difficulty_range,
        metavar="A-B",
        help="only these difficulties (levels)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=whole_number(1, 1024), metavar="N", help="processes (default: one a core)"
    )
