"""From a run, two runs or a file of replies to a printed report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gridplan._data import Source
from gridplan_cli._reporting.measure import Report, Tally, compare, summarise, tallied
from gridplan_cli._reporting.read import RUN_FILES, Matching, find_run, planned_rollouts, read_run
from gridplan_cli._reporting.render import check_page_path, to_text, write_page
from gridplan_cli._reporting.scratch import scratch_database
from gridplan_cli._terminal import print_json, say


def report_run(run: Path, *, as_json: bool, html: Path | None = None) -> Report:
    """Prints the report on a run, and returns its JSON object."""
    check_page_path(html)
    with _read(find_run(run)) as (report, tally):
        return _show(report, [tally], as_json, html)


def report_pair(run: Path, other: Path, *, as_json: bool, html: Path | None = None) -> Report:
    """The first run's report, with the second's under `other` and their `comparison`."""
    check_page_path(html)
    files = find_run(run), find_run(other)
    with _read(files[0]) as (first, one), _read(files[1]) as (second, two):
        comparison = compare(one, two, (first["run"], second["run"]))
        return _show(first | {"other": second, "comparison": comparison}, [one, two], as_json, html)


def report_replies(
    path: Path, source: Source, *, as_json: bool, html: Path | None = None
) -> Report:
    check_page_path(html)
    with scratch_database() as database:
        matching = Matching(path, database)
        with tallied(matching.rollouts(source)) as tally:
            ids, notes = matching.findings()
            report = {"replies": str(path), **summarise(tally, notes), **ids}
            return _show(report, [tally], as_json, html)


@contextmanager
def _read(file: Path) -> Iterator[tuple[Report, Tally]]:
    notes: list[str] = []
    with tallied(read_run(file, notes)) as tally:
        done = sum(outcomes.total() for outcomes in tally.outcomes.values())
        if (planned := planned_rollouts(file, list(tally.data))) > done:
            notes.append(
                f"The run is unfinished, with {done:,} of {planned:,} rollouts. "
                "Quick replies come first, so its score may change; resume it."
            )
        name = file.parent if file.name in RUN_FILES else file
        yield {"run": str(name), **summarise(tally, notes)}, tally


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
