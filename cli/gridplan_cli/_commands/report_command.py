"""`gridplan report`."""

import argparse
from pathlib import Path

from gridplan_cli._options import add_output, output_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        type=Path,
        metavar="RUN",
        help="a run's folder or one above it, its traces file, or Inspect's log",
    )
    add_output(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_cli._reporting.reports import report_runs

    report_runs(args.runs, output_of(args))
    return 0
