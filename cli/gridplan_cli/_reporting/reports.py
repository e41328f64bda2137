"""From a run, two runs or a file of replies to a printed report."""

from collections.abc import Sequence
from pathlib import Path

from gridplan._data import Source
from gridplan_cli._reporting.measure import Report, Tally, compare, summarise
from gridplan_cli._reporting.read import (
    RUN_FILES,
    find_run,
    open_replies,
    planned_rollouts,
    read_run,
)
from gridplan_cli._reporting.render import check_page_path, to_text, write_page
from gridplan_cli._terminal import print_json, say


def report_run(run: Path, *, as_json: bool, html: Path | None = None) -> Report:
    """Prints the report on a run, and returns its JSON object."""
    check_page_path(html)
    report, tally = _measure_run(find_run(run))
    return _show(report, [tally], as_json, html)


def report_pair(run: Path, other: Path, *, as_json: bool, html: Path | None = None) -> Report:
    """The first run's report, with the second's under `other` and their `comparison`."""
    check_page_path(html)
    files = find_run(run), find_run(other)
    (first, one), (second, two) = map(_measure_run, files)
    comparison = compare(one, two, (first["run"], second["run"]))
    return _show(first | {"other": second, "comparison": comparison}, [one, two], as_json, html)


def report_replies(
    path: Path, source: Source, *, as_json: bool, html: Path | None = None
) -> Report:
    check_page_path(html)
    with open_replies(path) as matching:
        tally = Tally(matching.rollouts(source))
        ids, notes = matching.findings()
    return _show({"replies": str(path), **summarise(tally, notes), **ids}, [tally], as_json, html)


def _measure_run(file: Path) -> tuple[Report, Tally]:
    notes: list[str] = []
    tally = Tally(read_run(file, notes))
    done = sum(outcomes.total() for outcomes in tally.outcomes.values())
    if (planned := planned_rollouts(file, list(tally.data))) > done:
        notes.append(
            f"The run is unfinished, with {done:,} of {planned:,} rollouts. "
            "Quick replies come first, so its score may change; resume it."
        )
    name = file.parent if file.name in RUN_FILES else file
    return {"run": str(name), **summarise(tally, notes)}, tally


def _show(report: Report, tallies: Sequence[Tally], as_json: bool, html: Path | None) -> Report:
    # The page comes first, since a reader such as `head` may close standard output early.
    if html:
        write_page(html, report, [tally.examples.items() for tally in tallies])
    if as_json:
        print_json(report)
    else:
        print(to_text(report), flush=True)
    if html:
        say(f"Wrote {html}")
    return report
