"""Options that several commands share."""

import argparse
from collections.abc import Callable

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


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=whole_number(1, 1024), metavar="N", help="processes (default: one a core)"
    )
