"""The level at which success falls to a half, from a logistic curve through all the levels."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gridplan_cli._reporting.measure.tally import TaskResult

STEP = 0.02
REACH = 30
"""How far beyond the levels that were tried a curve's middle may lie."""
# The fall in log-odds from one level to the next, from nearly flat to a cliff.
SLOPES = np.geomspace(0.05, 8, 48)
# Half the 95th percentile of chi-squared with one degree of freedom.
LIKELIHOOD_DROP = 1.9207


def half_level(tasks: Iterable[TaskResult]) -> dict[str, Any]:
    """By maximum likelihood, with the profile likelihood's 95% interval.

    A task counts once, with its share of successes. What lies beyond the levels tried is `None`.
    """
    tried, solved = dict[int, float](), dict[int, float]()
    for task in tasks:
        level = task.stratum.difficulty
        tried[level] = tried.get(level, 0) + 1
        solved[level] = solved.get(level, 0) + task.success
    low, high = min(tried), max(tried)
    outside = np.geomspace(STEP, REACH, 60)
    middles = np.r_[
        low - outside[::-1], np.arange(low / STEP, high / STEP + 1) * STEP, high + outside
    ]
    fits = np.zeros((len(SLOPES), len(middles)))
    for level in sorted(tried):
        odds = np.outer(SLOPES, middles - level)
        fits += solved[level] * odds - tried[level] * np.logaddexp(0, odds)
    profile = fits.max(axis=0).round(9)
    best = round(float(middles[profile == profile.max()].mean()), 2)
    likely = middles[profile >= profile.max() - LIKELIHOOD_DROP].round(2).tolist()
    beyond = "below" if best < low else "above" if best > high else None
    return {
        "level": None if beyond else best,
        "interval": [
            None if likely[0] < low else min(likely[0], high),
            None if likely[-1] > high else max(likely[-1], low),
        ],
        "beyond": beyond,
        "tried": [low, high],
    }
