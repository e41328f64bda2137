"""Success against levels: a plot for each tier, and a curve for each run."""

from collections.abc import Iterator
from typing import NamedTuple

from gridplan_cli._reporting.measure.summary import Report
from gridplan_cli._reporting.wording import letter

COLOURS = 6


class Curve(NamedTuple):
    name: str
    colour: int
    points: list[tuple[float, float, float]]
    """From 0 to 1 across the levels, and the least and the most that success can be there."""
    half: float | None


class Plot(NamedTuple):
    title: str
    ticks: list[tuple[float, int]]
    curves: list[Curve]


def plots(report: Report) -> Iterator[Plot]:
    climbed = [run for run in report.get("runs", [report]) if run["levels"]]
    models = report["table"]["models"]
    letters = list(map(letter, range(len(models))))
    ends = [end for run in climbed for it in run["levels"].values() for end in it["tried"]]
    if not ends:
        return
    low, high = min(ends), max(ends)

    def across(level: float) -> float:
        return (level - low) / (high - low) if high > low else 0.5

    ticks = [(across(level), level) for level in range(low, high + 1, 1 + (high - low) // 12)]
    for tier in dict.fromkeys(tier for run in climbed for tier in run["levels"]):
        curves = []
        for run in (each for each in climbed if tier in each["levels"]):
            levels = run["tiers"][tier]["difficulties"].items()
            points = [(across(int(n)), it["range"][0], it["range"][1]) for n, it in levels]
            half, index = run["levels"][tier]["level"], letters.index(run["letter"])
            name = f"{run['letter']}: {models[index]}" if len(models) > 1 else models[index]
            curves.append(Curve(name, index % COLOURS, points, half and across(half)))
        yield Plot(tier, ticks, curves)
