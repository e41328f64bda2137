"""Success against levels: a plot for each tier, and a curve for each run."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gridplan_cli._reporting.measure import Report, levels_of

COLOURS = 6


class Curve(NamedTuple):
    name: str
    colour: int
    points: list[tuple[float, float]]
    """From 0 to 1 across the levels, and the success there."""
    half: float | None


class Plot(NamedTuple):
    title: str
    ticks: list[tuple[float, int]]
    curves: list[Curve]


def plots(runs: Mapping[str, Report]) -> Iterator[Plot]:
    climbed = {mark: run for mark, run in runs.items() if run["levels"]}
    ends = [end for run in climbed.values() for it in run["levels"].values() for end in it["tried"]]
    if not ends:
        return
    low, high = min(ends), max(ends)

    def across(level: float) -> float:
        return (level - low) / (high - low) if high > low else 0.5

    ticks = [(across(level), level) for level in range(low, high + 1, 1 + (high - low) // 12)]
    for tier in dict.fromkeys(tier for run in climbed.values() for tier in run["levels"]):
        curves = []
        for index, (mark, run) in enumerate(climbed.items()):
            if tier in run["levels"]:
                levels = levels_of(run, tier).items()
                points = [(across(int(n)), it["success"]) for n, it in levels if it["graded"]]
                half, name = run["levels"][tier]["level"], run["model"] or mark or "these replies"
                curves.append(Curve(name, index % COLOURS, points, half and across(half)))
        yield Plot(tier, ticks, curves)
