"""`gridplan grade`."""

import argparse
from pathlib import Path

from gridplan._data.dataset import open_dataset
from gridplan_cli._options import DATASET_HELP, add_output, add_thinking, output_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("replies", type=Path, metavar="REPLIES", help="ids and replies, or a batch API's output")
    add("--dataset", metavar="DATASET", help=DATASET_HELP)
    add("--ignore-missing", action="store_true", help="the file is a sample of the tasks")
    add_thinking(add)
    add_output(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_cli._reporting.reports import report_replies

    report_replies(
        args.replies,
        open_dataset(args.dataset),
        args.thinking,
        output_of(args),
        args.ignore_missing,
    )
    return 0
