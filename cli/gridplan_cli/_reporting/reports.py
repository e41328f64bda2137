"""From runs or a file of replies to a printed report."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gridplan import GridplanError
from gridplan._data.dataset import Source
from gridplan._data.paths import real_path
from gridplan._grading.grading import tools_of
from gridplan_cli._terminal import print_json, say
from gridplan_schema._validation import brief
from .measure.baselines import BaselineCache
from .measure.study import comparisons, models_of, tabulate
from .measure.summary import Report, summarise
from .measure.tally import Tally
from .read.inspect_logs import InspectLog, is_inspect_log
from .read.matching import RunName, open_replies
from .read.runs import find_run, planned_rollouts, read_run, run_name, run_settings
from .render.papers import to_latex, to_markdown
from .render.rows import RowWriter, check_rows_path, row_writer
from .render.terminal import to_full_text, to_text

SHOWN_SETTINGS = ("view", "sampling", "system_prompt", "few_shot", "thinking", "tools")
STOPS = {
    "precision": "The run stopped at the precision that was asked for.",
    "budget": "The run stopped at its budget of tokens. A larger --token-budget extends it.",
    "limit": "The run stopped at its limit of tasks. A larger -n extends it.",
    "above": "The run stopped because the level lies above those that it could try.",
    "below": "The run stopped because the level lies below those that it could try.",
    "exhausted": "The run stopped because the level has no further distinct tasks.",
}
_PRINTERS = {"text": to_text, "full": to_full_text, "markdown": to_markdown, "latex": to_latex}


class Output(NamedTuple):
    form: str = "text"
    """What to print: `text`, `full`, `json`, `markdown` or `latex`."""
    html: Path | None = None
    rows: Path | None = None
    held_out: bool = False
    """Whether the page may show the tasks of a `test` split."""
    overwrite: bool = False

    def check(self, *inputs: Path) -> None:
        if self.html:
            _check_page_path(self.html)
        if self.rows:
            check_rows_path(self.rows, inputs, self.overwrite)


def _check_page_path(path: Path) -> None:
    """Catches `--html traces.jsonl` before it costs anyone their run."""
    if real_path(path).is_dir():
        raise GridplanError(
            f"{path} is a folder; give --html a file, such as {path / 'report.html'}"
        )
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise GridplanError(f"--html would overwrite {path}; give it a name that ends in .html")


def report_runs(runs: Sequence[Path], output: Output) -> Report:
    """Prints the report on one run or several, and returns its JSON object."""
    files = list(map(find_run, runs))
    output.check(*files)
    known, measured = BaselineCache(), []
    with row_writer(output.rows) as write:
        for file in files:
            tally, notes = Tally(output.html is not None), list[str]()
            saved = _read(file, tally, notes, write)
            if left_out := saved.get("unviewable"):
                notes.append(f"Tasks left out because they lack this view: {brief(left_out)}.")
            notes += [STOPS[it] for it in STOPS if it == saved.get("stopped")]
            settings = {key: saved[key] for key in SHOWN_SETTINGS if saved.get(key)}
            head = {"run": run_name(file), "settings": settings, "stopped": saved.get("stopped")}
            measured.append((head | summarise(tally, notes, known), tally))
    return _show(measured, output)


def _read(file: Path, tally: Tally, notes: list[str], write: RowWriter) -> dict[str, Any]:
    """Counts a run's rollouts, and returns its settings."""
    log = InspectLog(file) if is_inspect_log(file) else None
    saved, view, tools = log.settings if log else run_settings(file), None, set[str]()
    for rollout in log.rollouts() if log else read_run(file, notes):
        view = rollout.row.get("view", view)
        # A task's own tools belong to its view.
        own = tools_of(rollout.row)
        tools |= set(rollout.tools) - {tool.name for tool in (own.functions if own else ())}
        if rollout.system_prompt:
            saved.setdefault("system_prompt", rollout.system_prompt)
        if result := tally.add(rollout):
            write(run_name(file), rollout, result)
    planned = log.planned if log else planned_rollouts(file, list(tally.data))
    tally.unplaced = max(planned - sum(each.total() for each in tally.outcomes.values()), 0)
    return saved | {"view": view and str(view), "tools": sorted(tools)}


def report_replies(
    path: Path, source: Source, thinking: bool, output: Output, ignore_missing: bool = False
) -> Report:
    """Each model that the file names is a run of its own."""
    output.check(path)
    tallies = defaultdict[RunName, Tally](lambda: Tally(output.html is not None))
    known, measured = BaselineCache(), []
    with open_replies(path) as matching, row_writer(output.rows) as write:
        for run, rollout in matching.rollouts(source, thinking, ignore_missing):
            if result := tallies[run].add(rollout):
                write(run.name or str(path), rollout, result)
        for run in (each for each in matching.runs if each in tallies):
            ids, notes = matching.findings(run)
            origin = {"replies": str(path)} | ({"run": run.name} if run.name else {})
            measured.append((origin | summarise(tallies[run], notes, known) | ids, tallies[run]))
    return _show(measured, output)


def _show(measured: Sequence[tuple[Report, Tally]], output: Output) -> Report:
    """The first run's keys stand at the top, so that one run and several are read alike."""
    reports = [report for report, _ in measured]
    models = models_of(measured)
    report: Report = reports[0] | {"table": tabulate(models)}
    if len(reports) > 1:
        report |= {"runs": reports, "comparisons": list(comparisons(models))}
    # The page comes first, since a reader such as `head` may close standard output early.
    if output.html:
        # Most reports have no page, and need not wait for this import.
        from .render.page import write_page

        write_page(output.html, report, models, output.held_out)
    if output.form == "json":
        print_json(report)
    else:
        print(_PRINTERS[output.form](report), flush=True)
    for path in filter(None, (output.html, output.rows)):
        say(f"Wrote {path}")
    return report
