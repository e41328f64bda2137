"""The table of models by subsets and tiers, and the pairs of models, as cells for any format."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .. import wording
from ..measure.summary import Report
from .sections import Bar, Section


def lettered(report: Report) -> dict[str, str]:
    """Each model's name by its letter."""
    return {wording.letter(index): name for index, name in enumerate(report["table"]["models"])}


def conclusion(pairs: Sequence[Report]) -> str:
    """Which differences are clear: those whose 95% interval leaves out zero."""
    if not pairs:
        return "No two models have a task in common, so none are compared."
    if len(pairs) == 1:
        return _paired(pairs[0]) if pairs[0]["interval"] else _by_level(pairs[0])
    paired = [pair for pair in pairs if pair["interval"]]
    sentences = [f"In success, {_ranking(paired, 'interval')}."] if paired else []
    if levelled := [pair for pair in pairs if pair["level_interval"]]:
        sentences.append(f"By level, {_ranking(levelled, 'level_interval')}.")
    return " ".join(sentences)


def pair_sections(pairs: Sequence[Report]) -> Iterator[Section]:
    """The table has the differences of runs that are compared by level alone."""
    pairs = [pair for pair in pairs if pair["interval"]]
    if len(pairs) == 1:
        [pair] = pairs
        unpaired = wording.counted(pair["unpaired"], "task")
        remark = f"Left out {unpaired} that only one model has." if pair["unpaired"] else ""
        groups = {**pair["tiers"], "all tiers": pair}
        yield _differences(f"{_name(pair)}, by tier", "tier", groups)._replace(remark=remark)
    elif pairs:
        yield _differences("Every pair of models", "pair", {_name(pair): pair for pair in pairs})


def _name(pair: Report) -> str:
    return f"{pair['second']} - {pair['first']}"


def _order(pair: Report, key: str) -> tuple[str, str] | None:
    """The better model and the worse, if that is clear."""
    low, high = pair[key]
    if low is not None and low > 0:
        return pair["second"], pair["first"]
    return (pair["first"], pair["second"]) if high is not None and high < 0 else None


def _paired(pair: Report) -> str:
    order = _order(pair, "interval")
    verdict = f"{order[0]} is better" if order else "No clear difference"
    anywhere = "anywhere from " if wording.is_open(pair) else ""
    sentence = (
        f"{verdict}: {_name(pair)} is {anywhere}{wording.difference_text(pair)} "
        f"points (95% interval {wording.points_span(pair['interval'])}), "
        f"paired on {wording.counted(pair['tasks'], 'task')}."
    )
    if not pair["level_interval"]:
        return sentence
    order = _order(pair, "level_interval")
    reading = f"{order[0]} is higher" if order else "no difference is clear"
    return f"{sentence} By level, {reading}: {_name(pair)} is {_level_gap(pair)}."


def _by_level(pair: Report) -> str:
    if not pair["level_interval"]:
        return (
            "A run lacks rollouts on tasks that it does not name, so the levels are not compared."
        )
    gap, low, high = wording.level_gap_parts(pair)
    figures = f"{_name(pair)} is {gap} levels (95% interval {low} to {high})"
    if order := _order(pair, "level_interval"):
        return f"{order[0]} is better: {figures}."
    return (
        f"No clear difference: {figures}. To narrow it, extend the runs with a finer --precision."
    )


def _ranking(pairs: Sequence[Report], key: str) -> str:
    orders = [_order(pair, key) for pair in pairs]
    beaten = defaultdict(list)
    for better, worse in filter(None, orders):
        beaten[better].append(worse)
    if not beaten:
        return "no difference is clear"
    ranked = sorted(beaten.items(), key=lambda item: -len(item[1]))
    claims = [f"{better} is clearly better than {' and '.join(worse)}" for better, worse in ranked]
    return "; ".join([*claims, "no other difference is clear"] if None in orders else claims)


def _level_gap(figures: Report) -> str:
    known = figures.get("level_interval")
    return "{} (95% interval {} to {})".format(*wording.level_gap_parts(figures)) if known else ""


def _differences(title: str, field: str, groups: dict[str, Report]) -> Section:
    rows, bars = [], []
    for label, figures in groups.items():
        text, interval = wording.difference_text(figures), figures["interval"]
        tasks, *changed = (f"{figures[key]:,}" for key in ("tasks", "better", "worse"))
        span = wording.points_span(interval)
        rows.append((label, tasks, text, span, *changed, _level_gap(figures)))
        value = None if wording.is_open(figures) else figures["difference"]
        bars.append(Bar(label, value, text, interval))
    levels = "levels" if any(row[-1] for row in rows) else ""
    header = (field, "tasks", "points", "95% interval", "tasks gained", "lost", levels)
    return Section(title, header, rows, bars, signed=True)


class StudyCell(NamedTuple):
    value: str = ""
    low: str = ""
    high: str = ""

    def __str__(self) -> str:
        return f"{self.value} [{self.low}, {self.high}]" if self.low else self.value


class StudyLine(NamedTuple):
    label: str
    cells: list[StudyCell]
    heads: bool = False
    """Whether it begins a group, of which the following lines are parts."""


class Study(NamedTuple):
    header: Sequence[str]
    lines: Sequence[StudyLine]
    sentences: Sequence[str]

    @property
    def caption(self) -> str:
        return " ".join(self.sentences)


def study_of(report: Report, *, tokens: bool = True, names: bool = True) -> Study:
    """Without `names`, several models are headed by their letters alone."""
    table, models = report["table"], lettered(report)
    rows = table["rows"]
    columns = list(models.values())
    if len(models) > 1:
        columns = [f"{letter}: {name}" if names else letter for letter, name in models.items()]
    header = ("", "tasks", *columns, *(f"{letter} - A" for letter in list(models)[1:]))
    lines = [
        *(_levels(row) for row in rows if any(row.get("levels", ()))),
        *(_success(row) for row in rows if any(row["figures"]) or not table["adaptive"]),
        *_means(rows if tokens else (), "tokens", "tokens a reply", "{:,.0f}".format),
        *_means(rows, "tool_calls", "tool calls a reply", _calls),
    ]
    for line in lines:
        line.cells.extend([StudyCell()] * (len(header) - 1 - len(line.cells)))
    return Study(header, lines, list(_caption(table)))


def remarks(report: Report) -> Iterator[str]:
    """What must go with the table where it stands alone: each run's tasks and notes."""
    several = len(report["table"]["models"]) > 1
    if several:
        yield conclusion(report["comparisons"])
    for run in report.get("runs", [report]):
        tasks = "; ".join(map(wording.selection_text, run["selection"]))
        view = run.get("settings", {}).get("view")
        covers = f"{run['letter'] if several else 'The run'} covers {tasks}"
        yield " ".join([f"{covers}, in the view {view}." if view else f"{covers}.", *run["notes"]])


def _caption(table: Report) -> Iterator[str]:
    scored = not table["adaptive"] or any(any(row["figures"]) for row in table["rows"])
    yield "Success in percent, with 95% intervals." if scored else "Levels, with 95% intervals."
    if table["adaptive"]:
        yield "An adaptive run has no mean success, and its level rests on its own tasks."
    elif len(table["models"]) > 1:
        yield (
            f"All the models share {wording.counted(table['shared'], 'task')}. "
            "Every cell in a row rests on the same tasks, which the first column counts. "
            "A difference is paired by task, in points or levels."
        )
    if any(any(row.get("levels", ())) for row in table["rows"]):
        yield (
            "A level is the one at which success crosses 50%; "
            "< and > mark one beyond the levels tried, and ? a difference that they leave unknown."
        )
    if any(wording.is_open(each) for row in table["rows"] for each in row["figures"] if each):
        yield (
            "Where rollouts are missing or ungraded, a cell has the range that they leave open, "
            "and its interval covers any result of theirs."
        )


def _cells(values: Sequence[Any], parts: Callable[[Any], Sequence[str]]) -> list[StudyCell]:
    return [StudyCell("-") if it is None else StudyCell(*parts(it)) for it in values]


def _success(row: Report) -> StudyLine:
    tasks = StudyCell(f"{row['shared']:,}")
    cells = [tasks, *_cells(row["figures"], _score), *_cells(row["differences"], _difference)]
    return StudyLine(row["tier"] or row["subset"], cells, heads=row["tier"] is None)


def _score(figures: Report) -> Sequence[str]:
    low, high = (f"{100 * end:.1f}" for end in wording.success_bounds(figures))
    return wording.success_text(figures).replace("%", ""), low, high


def _difference(figures: Report) -> Sequence[str]:
    return wording.difference_text(figures), *map(wording.points, figures["interval"])


def _levels(row: Report) -> StudyLine:
    tasks = StudyCell(f"{row['shared']:,}" if any(row["figures"]) else "")
    levels = _cells(row["levels"], wording.level_parts)
    gaps = [gap if gap["level_interval"] else None for gap in row["level_differences"]]
    cells = [tasks, *levels, *_cells(gaps, wording.level_gap_parts)]
    return StudyLine(row["tier"] or f"{row['subset']}: level", cells, heads=row["tier"] is None)


def _means(
    rows: Sequence[Report], key: str, title: str, text: Callable[[Any], str]
) -> Iterator[StudyLine]:
    """A line for each subset in which some model has this figure."""
    if known := [row for row in rows if any(each is not None for each in row.get(key, ()))]:
        yield StudyLine(title, [], heads=True)
    for row in known:
        cells = (StudyCell("-" if each is None else text(each)) for each in row[key])
        yield StudyLine(row["subset"], [StudyCell(), *cells])


def _calls(figures: Report) -> str:
    return f"{figures['mean']:,.1f} ({figures['bad'] / figures['replies']:,.1f} bad)"
