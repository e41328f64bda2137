"""`gridplan grade`."""

import argparse
from pathlib import Path

from gridplan._data import open_dataset
from gridplan_cli._options import DATASET_HELP, add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("replies", type=Path, metavar="REPLIES", help="JSON Lines, JSON or CSV, of id and reply")
    add("--dataset", metavar="DATASET", help=DATASET_HELP)
    add("--html", type=Path, metavar="FILE", help="also write a page with charts and a gallery")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_cli._reporting import report_replies

    report_replies(args.replies, open_dataset(args.dataset), as_json=args.json, html=args.html)
    return 0
