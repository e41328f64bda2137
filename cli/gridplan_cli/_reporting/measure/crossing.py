"""The level at which success crosses 50%, assuming only that success never rises with the level.

A fitted shape gives narrower intervals, which miss when a model slips on easy tasks or when tiers
differ. `python -m benchmarks.coverage` measures how often these intervals hold the truth.
Only an adaptive run gets a fitted shape: see `fitted`.

Every step of `bootstrap` is monotone in the successes, and its noise does not depend on them. So
more successes never lower a result, which the report's bounds for missing rollouts rely on.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .posterior import Array, drawn_curves
from .tally import TaskGroup, TaskResult, in_order

Counts = Mapping[tuple[str, int], tuple[int, float]]
"""For each tier and level: how many tasks it has, and the sum of their shares solved."""

DRAWS = 2000
TAIL = 0.025
DIFFERENCE_TAIL = 0.035
"""Set by simulation. With `TAIL`, a difference's interval is wider than 95% coverage needs."""
TASK_SD = 0.5
"""The largest standard deviation that a task's share solved can have."""
TIER_SD = 0.3
"""How far a tier's success may lie from the others' at a level where it has no task."""
BEND_SD = 0.75
"""How far the curve may bend between two levels: up to a third of the gap, either way."""


@dataclass(frozen=True)
class Crossing:
    """An estimate and its bootstrap draws. Beyond the levels tried, each is infinite."""

    level: float
    draws: Array
    lowest: int
    highest: int


def half_level(counts: Counts, adaptive: bool = False) -> dict[str, Any]:
    """The 50% level of the tiers' mean, with its 95% interval. Beyond the levels tried: `None`."""
    found = fitted(counts) if adaptive else bootstrap(counts)
    low = min(lower_end(found.draws, TAIL), found.level, found.highest)
    high = max(-lower_end(-found.draws, TAIL), found.level, found.lowest)
    return {
        "level": reported(found.level),
        "interval": [reported(low), reported(high)],
        "beyond": {-math.inf: "below", math.inf: "above"}.get(found.level),
        "tried": [found.lowest, found.highest],
    }


def level_range(low: Mapping[str, Any], high: Mapping[str, Any]) -> list[float | str]:
    """From one result of `half_level` to another: each a level, "below" or "above"."""
    return [end["beyond"] or end["level"] for end in (low, high)]


def level_difference(
    first: Counts, second: Counts, adaptive: Sequence[bool] = (False, False)
) -> tuple[float | None, list[float | None]]:
    """The second's level minus the first's, with its 95% interval. An unbounded end is `None`.

    Counts do not say which tasks were solved, so the runs are taken as independent. That errs on
    the wide side when both find the same tasks hard.
    """
    one = fitted(first) if adaptive[0] else bootstrap(first)
    other = fitted(second) if adaptive[1] else bootstrap(second)
    tail = TAIL if any(adaptive) else DIFFERENCE_TAIL
    low, high = least_gain(one, other, tail), -least_gain(other, one, tail)
    return reported(other.level - one.level), [reported(low), reported(high)]


def least_gain(first: Crossing, second: Crossing, tail: float) -> float:
    """The lower end of second minus first. A level above those tried is at least the highest."""
    # Both runs were drawn with the same noise, which would cancel without the shift.
    shifted = np.roll(first.draws, 1)
    gains = np.minimum(second.draws, second.highest) - np.maximum(shifted, first.lowest)
    estimate = min(second.level, second.highest) - max(first.level, first.lowest)
    return min(lower_end(gains, tail), estimate)


def lower_end(draws: Array, tail: float) -> float:
    # Interpolating between infinite draws would give NaN.
    return float(np.quantile(draws, tail, method="lower"))


def reported(value: float) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return round(value, 2) + 0.0 if math.isfinite(value) else None


def fitted(counts: Counts) -> Crossing:
    """For an adaptive run. Its tasks lie so near the crossing that the shape hardly matters."""
    levels, curves = drawn_curves({cell: it for cell, it in counts.items() if it[0]}, DRAWS)
    draws = crossings(levels.tolist(), curves, np.zeros(1))
    middle = float(np.quantile(draws, 0.5, method="nearest"))
    return Crossing(round(middle, 2), draws, int(levels[0]), int(levels[-1]))


def bootstrap(counts: Counts) -> Crossing:
    """The crossing of the counts as they are, and of copies with sampling noise added."""
    cells = {cell: count for cell, count in counts.items() if count[0]}
    tiers = sorted({tier for tier, _ in cells})
    levels = sorted({level for _, level in cells})
    table = np.array([[cells.get((tier, level), (0, 0)) for level in levels] for tier in tiers])
    tasks = table[..., :1]
    solved = table[..., 1:]

    rng = np.random.default_rng(0)
    divisor = np.maximum(tasks, 1)
    errors = TASK_SD / np.sqrt(divisor)
    shares = solved / divisor + errors * noise(rng, len(tiers), len(levels))
    offsets = TIER_SD * noise(rng, len(tiers), 1)
    bends = BEND_SD * noise(rng)

    success = mean_of_tiers(shares, errors, tasks > 0, offsets)
    # Tiers count equally, so a level's precision is not its plain number of tasks.
    precision = (tasks > 0).sum(axis=0) ** 2 / (tasks / divisor**2).sum(axis=0)
    found = crossings(levels, non_increasing(success, precision), bends)
    # A difference should agree with the two levels printed beside it.
    return Crossing(round(float(found[0]), 2), found[1:], levels[0], levels[-1])


def noise(rng: np.random.Generator, *shape: int) -> Array:
    """Standard normal draws along a last axis, in opposite pairs, after a zero for the estimate."""
    half = rng.standard_normal((*shape, DRAWS // 2))
    return np.concatenate([np.zeros((*shape, 1)), half, -half], axis=-1)


def mean_of_tiers(shares: Array, errors: Array, tried: NDArray[np.bool_], offsets: Array) -> Array:
    """Success by level and draw, from shares by tier, level and draw.

    Leaving out an empty cell would change the mix of tiers from level to level. It takes the other
    tiers' mean, held between its own tier's shares at the nearest easier and harder levels.
    Those bounds give way by a standard error, or one lucky task would lift every level below it.
    """
    others = shares.mean(axis=0, where=tried)
    upper = shares + errors
    lower = shares - errors
    filled = shares.copy()
    for tier, level, _ in np.argwhere(~tried):
        own = np.flatnonzero(tried[tier])
        easier = upper[tier, own[own < level][-1]] if level > own[0] else np.inf
        harder = lower[tier, own[own > level][0]] if level < own[-1] else -np.inf
        guess = others[level] + offsets[tier, 0]
        filled[tier, level] = guess.clip(np.minimum(easier, harder), np.maximum(easier, harder))
    return np.asarray(filled.mean(axis=0))


def non_increasing(success: Array, weights: Array) -> Array:
    """Isotonic regression of every draw at once, by the min-max formula."""
    fitted = np.full_like(success, np.inf)
    for start in range(len(success)):
        means = (success * weights)[start:].cumsum(axis=0) / weights[start:].cumsum(axis=0)
        greatest = np.maximum.accumulate(means[::-1])[::-1]
        fitted[start:] = np.minimum(fitted[start:], greatest)
    return fitted


def crossings(levels: Sequence[float], curves: Array, bends: Array) -> Array:
    """Where each non-increasing curve crosses 50%; the middle, if it stays there for a while."""
    # Rounding keeps a mean of exactly 50% from falling to one side.
    margins = (curves - 0.5).round(9)
    # No task shows the curve between two levels, so each draw bends the straight line its own way.
    above = np.maximum(margins[:-1], 0) * np.exp(bends)
    below = np.maximum(-margins[1:], 0)
    fall = above + below
    part_above = np.divide(above, fall, out=np.full_like(fall, 0.5), where=fall > 0)
    inside = levels[0] + np.diff(levels) @ part_above
    return np.select([margins[0] < 0, margins[-1] > 0], [-np.inf, np.inf], inside)


def ranked_subsets(strata: Iterable[TaskGroup]) -> list[str]:
    """In order, those that get one level for all their tiers: in levels, and not by chance."""
    ordered = in_order(strata)
    unranked = {each.subset for each in ordered if not each.has_level}
    subsets = dict.fromkeys(each.subset for each in ordered)
    return [name for name in subsets if name not in unranked]


def level_of(tasks: Sequence[TaskResult]) -> dict[str, Any]:
    """`range` has the level with every open rollout failed, and with every one solved."""
    worst, best = _bounds(tasks)
    adaptive = any(task.adaptive for task in tasks)
    low = half_level(worst, adaptive)
    high = low if best == worst else half_level(best, adaptive)
    agree = (low["level"], low["beyond"]) == (high["level"], high["beyond"])
    return {
        "level": low["level"] if agree else None,
        "interval": [low["interval"][0], high["interval"][1]],
        "range": level_range(low, high),
        "beyond": low["beyond"] if agree else None,
        "tried": low["tried"],
    }


def level_gap(first: Sequence[TaskResult], second: Sequence[TaskResult]) -> dict[str, Any]:
    """The second's level less the first's, in the same tiers."""
    adaptive = [any(task.adaptive for task in own) for own in (first, second)]
    (first_worst, first_best), (second_worst, second_best) = _bounds(first), _bounds(second)
    difference, interval = level_difference(first_best, second_worst, adaptive)
    if (first_worst, second_worst) != (first_best, second_best):
        _, (_, high) = level_difference(first_worst, second_best, adaptive)
        difference, interval = None, [interval[0], high]
    return {"level_difference": difference, "level_interval": interval}


def _bounds(tasks: Iterable[TaskResult]) -> tuple[Counts, Counts]:
    worst = dict[tuple[str, int], tuple[int, float]]()
    best = dict[tuple[str, int], tuple[int, float]]()
    for task in tasks:
        cell = task.stratum.tier, task.stratum.difficulty
        for counts, share in zip((worst, best), task.range, strict=True):
            tried, solved = counts.get(cell, (0, 0.0))
            counts[cell] = tried + 1, solved + share
    return worst, best
