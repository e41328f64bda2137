"""A run's 50% level, and the gap between two, whatever their open rollouts turn out to be."""

from collections.abc import Iterable, Sequence
from typing import Any

from gridplan._grading.grading import has_turns
from gridplan_builder._sampling.subsets import has_levels
from gridplan_cli._reporting.measure.crossing import Counts, half_level, level_difference
from gridplan_cli._reporting.measure.order import in_order
from gridplan_cli._reporting.measure.tally import TaskGroup, TaskResult


def ranked_subsets(strata: Iterable[TaskGroup]) -> list[str]:
    """In order, those that get one level for all their tiers: single turns, in levels."""
    ordered = in_order(strata)
    episodic = {each.subset for each in ordered if has_turns(each.kind)}
    subsets = dict.fromkeys(each.subset for each in ordered)
    return [name for name in subsets if has_levels(name) and name not in episodic]


def level_of(tasks: Sequence[TaskResult]) -> dict[str, Any]:
    """`range` has the level with every open rollout failed, and with every one solved."""
    worst, best = _bounds(tasks)
    low = half_level(worst)
    high = low if best == worst else half_level(best)
    agree = (low["level"], low["beyond"]) == (high["level"], high["beyond"])
    return {
        "level": low["level"] if agree else None,
        "interval": [low["interval"][0], high["interval"][1]],
        "range": [low["beyond"] or low["level"], high["beyond"] or high["level"]],
        "beyond": low["beyond"] if agree else None,
        "tried": low["tried"],
    }


def level_gap(first: Sequence[TaskResult], second: Sequence[TaskResult]) -> dict[str, Any]:
    """The second's level less the first's, on the same tasks."""
    (first_worst, first_best), (second_worst, second_best) = _bounds(first), _bounds(second)
    difference, interval = level_difference(first_best, second_worst)
    if (first_worst, second_worst) != (first_best, second_best):
        difference, interval = None, [interval[0], level_difference(first_worst, second_best)[1][1]]
    return {"level_difference": difference, "level_interval": interval}


def _bounds(tasks: Iterable[TaskResult]) -> tuple[Counts, Counts]:
    worst, best = (
        dict[tuple[str, int], tuple[int, float]](),
        dict[tuple[str, int], tuple[int, float]](),
    )
    for task in tasks:
        cell = task.stratum.tier, task.stratum.difficulty
        for counts, share in zip((worst, best), task.range, strict=True):
            tried, solved = counts.get(cell, (0, 0.0))
            counts[cell] = tried + 1, solved + share
    return worst, best
