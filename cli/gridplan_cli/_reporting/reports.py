"""From a run, two runs or a file of replies to a printed report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gridplan_cli._reporting.comparison import compare
from gridplan_cli._reporting.runs import RUN_FILES, find_run, read_run
from gridplan_cli._reporting.summary import Report, summarise
from gridplan_cli._reporting.tally import Tally, tallied
from gridplan_cli._reporting.text import to_text
from gridplan_cli._terminal import print_json


def report_run(run: Path, *, as_json: bool, html: Path | None = None) -> Report:
    """Prints the report on a run, and returns its JSON object."""
    file, notes = find_run(run), list[str]()
    with tallied(read_run(file, notes)) as tally:
        report = {
            "run": str(file.parent if file.name in RUN_FILES else file),
            **summarise(tally, notes),
        }
    print_json(report) if as_json else print(to_text(report))
    return report
