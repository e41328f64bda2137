"""The table of models by subsets and tiers, as cells that any format can set."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gridplan_cli._reporting.measure.summary import Report
from gridplan_cli._reporting.render.pairs import conclusion
from gridplan_cli._reporting.wording import (
    counted,
    difference_text,
    is_open,
    letter,
    level_gap_parts,
    level_parts,
    points,
    selection_text,
    success_bounds,
    success_text,
)


class StudyCell(NamedTuple):
    value: str = ""
    low: str = ""
    high: str = ""

    def __str__(self) -> str:
        return f"{self.value} [{self.low}, {self.high}]" if self.low else self.value


class StudyLine(NamedTuple):
    label: str
    cells: Sequence[StudyCell]
    heads: bool = False
    """Whether it begins a group, of which the following lines are parts."""


class Study(NamedTuple):
    header: Sequence[str]
    lines: Sequence[StudyLine]
    caption: str


def study_of(report: Report, *, tokens: bool = True) -> Study:
    table = report["table"]
    models, rows = table["models"], table["rows"]
    several = len(models) > 1
    names = [f"{letter(n)}: {name}" if several else name for n, name in enumerate(models)]
    changes = [f"{letter(n)} - A" for n in range(1, len(models))]
    lines = [*_levels(rows), *map(_success, rows), *_tokens(rows if tokens else ())]
    width = 1 + len(names) + len(changes)
    lines = [
        it._replace(cells=[*it.cells, *[StudyCell()] * (width - len(it.cells))]) for it in lines
    ]
    return Study(("", "tasks", *names, *changes), lines, " ".join(_caption(table)))


def remarks(report: Report) -> Iterator[str]:
    """What must go with the table where it stands alone: each run's tasks and notes."""
    several = len(report["table"]["models"]) > 1
    if several:
        yield conclusion(report["comparisons"])
    for run in report.get("runs", [report]):
        tasks = "; ".join(map(selection_text, run["selection"]))
        view = run.get("settings", {}).get("view")
        covers = f"{run['letter'] if several else 'The run'} covers {tasks}"
        yield " ".join([f"{covers}, in the view {view}." if view else f"{covers}.", *run["notes"]])


def _caption(table: Report) -> Iterator[str]:
    yield "Success in percent, with 95% intervals."
    if len(table["models"]) > 1:
        yield (
            f"All the models share {counted(table['shared'], 'task')}. "
            "Every cell in a row rests on the same tasks, which the first column counts. "
            "A difference is paired by task, in points or levels."
        )
    if any(any(row.get("levels", ())) for row in table["rows"]):
        yield (
            "The level is the one at which success falls to a half; "
            "< and > mark one beyond the levels tried, and ? a difference that they leave unknown."
        )
    if any(is_open(each) for row in table["rows"] for each in row["figures"] if each):
        yield (
            "Where rollouts are missing or ungraded, a cell has the range that they leave open, "
            "and its interval covers any result of theirs."
        )


def _success(row: Report) -> StudyLine:
    cells = [*map(_score, row["figures"]), *map(_difference, row["differences"])]
    return StudyLine(
        row["tier"] or row["subset"], [StudyCell(f"{row['shared']:,}"), *cells], row["tier"] is None
    )


def _score(figures: Report | None) -> StudyCell:
    if figures is None:
        return StudyCell("-")
    low, high = (f"{100 * end:.1f}" for end in success_bounds(figures))
    return StudyCell(success_text(figures).replace("%", ""), low, high)


def _difference(figures: Report | None) -> StudyCell:
    if figures is None:
        return StudyCell("-")
    low, high = map(points, figures["interval"])
    return StudyCell(difference_text(figures), low, high)


def _levels(rows: Sequence[Report]) -> Iterator[StudyLine]:
    for row in rows:
        if any(row.get("levels", ())):
            cells = [
                StudyCell(*level_parts(own)) if own else StudyCell("-") for own in row["levels"]
            ]
            cells += [
                StudyCell(*level_gap_parts(gap)) if gap["level_interval"] else StudyCell("-")
                for gap in row["level_differences"]
            ]
            yield StudyLine(
                row["tier"] or f"{row['subset']}: level",
                [StudyCell(f"{row['shared']:,}"), *cells],
                row["tier"] is None,
            )


def _tokens(rows: Sequence[Report]) -> Iterator[StudyLine]:
    if known := [row for row in rows if any(each is not None for each in row.get("tokens", ()))]:
        yield StudyLine("tokens a reply", [], heads=True)
    for row in known:
        cells = (StudyCell("-" if mean is None else f"{mean:,.0f}") for mean in row["tokens"])
        yield StudyLine(row["subset"], [StudyCell(), *cells])
