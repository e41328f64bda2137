"""The table of models by subsets and tiers, as cells that any format can set."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from gridplan_cli._reporting.measure import Report
from gridplan_cli._reporting.wording import counted, level_parts, percent, points


class Cell(NamedTuple):
    value: str = ""
    low: str = ""
    high: str = ""
    failed: bool = False
    """Whether rollouts gave no reply, so that the interval also covers what they leave open."""

    def __str__(self) -> str:
        return (
            f"{self.value} [{self.low}, {self.high}]{'!' * self.failed}" if self.low else self.value
        )


class Line(NamedTuple):
    label: str
    cells: Sequence[Cell]
    heads: bool = False
    """Whether it begins a group, of which the following lines are parts."""


class Study(NamedTuple):
    header: Sequence[str]
    lines: Sequence[Line]
    caption: str


def letter(index: int) -> str:
    """As a spreadsheet names its columns."""
    return (letter(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def study_of(table: Report, *, tokens: bool = True) -> Study:
    models, rows = table["models"], table["rows"]
    several = len(models) > 1
    names = [f"{letter(n)}: {name}" if several else name for n, name in enumerate(models)]
    changes = [f"{letter(n)} - A" for n in range(1, len(models))]
    lines = [*_levels(rows), *map(_success, rows), *_tokens(rows if tokens else ())]
    width = 1 + len(names) + len(changes)
    lines = [it._replace(cells=[*it.cells, *[Cell()] * (width - len(it.cells))]) for it in lines]
    return Study(("", "tasks", *names, *changes), lines, " ".join(_caption(table, lines)))


def _caption(table: Report, lines: Sequence[Line]) -> Iterator[str]:
    yield "Success in percent, with 95% intervals."
    if len(table["models"]) > 1:
        yield (
            f"All the runs share {counted(table['shared'], 'task')}, as the first column counts. "
            "A difference is in points, paired on the tasks that the model shares with A."
        )
    if any(any(row.get("levels", ())) for row in table["rows"]):
        yield (
            "The level is that of the ladder at which success falls to a half; "
            "< and > mark one beyond the levels tried."
        )
    if any(cell.failed for line in lines for cell in line.cells):
        yield "Where rollouts failed (!), the interval also covers any result of theirs."


def _success(row: Report) -> Line:
    cells = [*map(_score, row["figures"]), *map(_difference, row["differences"])]
    return Line(
        row["tier"] or row["subset"], [Cell(f"{row['shared']:,}"), *cells], row["tier"] is None
    )


def _score(figures: Report | None) -> Cell:
    if figures is None:
        return Cell("-")
    (low, high), (least, most) = figures["interval"] or (0, 0), figures["range"]
    failed = most - least
    ends = f"{100 * low * (1 - failed):.1f}", f"{100 * (high * (1 - failed) + failed):.1f}"
    return Cell(percent(figures["success"]).removesuffix("%"), *ends, failed > 0)


def _difference(figures: Report | None) -> Cell:
    if figures is None:
        return Cell("-")
    low, high = map(points, figures["interval"])
    return Cell(points(figures["difference"]), low, high)


def _levels(rows: Sequence[Report]) -> Iterator[Line]:
    for row in rows:
        if any(row.get("levels", ())):
            cells = (Cell(*level_parts(own)) if own else Cell("-") for own in row["levels"])
            yield Line(
                row["tier"] or "ladder: level",
                [Cell(f"{row['shared']:,}"), *cells],
                row["tier"] is None,
            )


def _tokens(rows: Sequence[Report]) -> Iterator[Line]:
    if known := [row for row in rows if any(each is not None for each in row.get("tokens", ()))]:
        yield Line("tokens a reply", [], heads=True)
    for row in known:
        cells = (Cell("-" if mean is None else f"{mean:,.0f}") for mean in row["tokens"])
        yield Line(row["subset"], [Cell(), *cells])
