"""`gridplan report`."""

import argparse
from pathlib import Path

from gridplan_cli._options import add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("first", type=Path, metavar="RUN", help="a run's folder, one above it, or its traces file")
    add("other", nargs="?", type=Path, metavar="OTHER_RUN", help="a run to compare with the first")
    add("--html", type=Path, metavar="FILE", help="also write a page with charts and a gallery")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_cli._reporting import report_pair, report_run

    if args.other:
        report_pair(args.first, args.other, as_json=args.json, html=args.html)
    else:
        report_run(args.first, as_json=args.json, html=args.html)
    return 0
