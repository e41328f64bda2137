"""Each model's success by level, as a plot for each tier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ..measure.crossing import level_of
from ..measure.study import Model
from ..measure.summary import Report
from ..measure.tally import TaskResult, tier_names

COLOURS = 6


class Dot(NamedTuple):
    level: int
    tasks: int
    least: float
    most: float
    """The least and the most that success can be there."""


class Curve(NamedTuple):
    name: str
    colour: int
    dots: list[Dot]
    half: float | None


class Plot(NamedTuple):
    tier: str
    levels: range
    curves: list[Curve]
    searches: dict[str, Report]


def plots(report: Report, models: Sequence[Model]) -> Iterator[Plot]:
    everyone = {task.stratum for model in models for task in model.results.values()}
    names = {it: name for it, name in tier_names(everyone).items() if it.has_level}
    levels = [stratum.difficulty for stratum in names]
    scale = {k: v for run in report.get("runs", [report]) for k, v in run["scale"].items()}
    for tier in dict.fromkeys(names.values()):
        curves = []
        for index, (model, name) in enumerate(zip(models, report["table"]["models"], strict=True)):
            tasks = [it for it in model.on(set(model.results)) if names.get(it.stratum) == tier]
            if tasks and not model.unplaced:
                label = f"{model.letter}: {name}" if len(models) > 1 else name
                curves.append(Curve(label, index % COLOURS, _dots(tasks), level_of(tasks)["level"]))
        marks = [round(it["level"]) for it in scale.get(tier, {}).values() if it["level"]]
        span = range(min(levels + marks), max(levels + marks) + 1)
        if curves:
            yield Plot(tier, span, curves, scale.get(tier, {}))


def _dots(tasks: Sequence[TaskResult]) -> list[Dot]:
    by_level = defaultdict(list)
    for task in tasks:
        by_level[task.stratum.difficulty].append(task.range)
    return [
        Dot(level, len(ranges), *map(fmean, zip(*ranges, strict=True)))
        for level, ranges in sorted(by_level.items())
    ]
