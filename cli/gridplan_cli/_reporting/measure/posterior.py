"""Curves of success by level, drawn from their posterior. Each tier has its own logistic curve.

Unlike a bootstrap, a posterior does not depend on how tasks were chosen or on when a run stopped.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[np.float64]

SLOPES = np.geomspace(0.4, 4, 7)
CEILINGS = {1: 0.4, 0.95: 0.2, 0.9: 0.15, 0.8: 0.15, 0.65: 0.1}
"""A model may slip on the easiest tasks too. Each ceiling has its prior probability."""
FLUKE = 0.005
BEYOND, MIDDLES_PER_LEVEL = 4, 20
"""A curve's middle is equally likely anywhere up to this far beyond the levels tried."""
POINTS_PER_LEVEL = 4


@lru_cache(maxsize=8)
def _family(lowest: int, highest: int) -> tuple[Array, Array, Array, Array]:
    """Levels, and for each curve: its success there, its log prior, and the logarithms of success
    and then of failure at the whole levels."""
    levels = np.linspace(lowest, highest, 1 + POINTS_PER_LEVEL * (highest - lowest))
    middles = np.arange(lowest - BEYOND, highest + BEYOND, 1 / MIDDLES_PER_LEVEL)
    middle, slope, kind = (
        it.ravel() for it in np.meshgrid(middles, SLOPES, range(len(CEILINGS)), indexing="ij")
    )
    ceiling, prior = (np.array([*it])[kind] for it in (CEILINGS, CEILINGS.values()))
    success = ceiling[:, None] * special.expit(slope[:, None] * (middle[:, None] - levels))
    curves = FLUKE + (1 - 2 * FLUKE) * success
    whole = curves[:, ::POINTS_PER_LEVEL]
    return levels, curves, np.log(prior), np.log(np.hstack([whole, 1 - whole]))


def drawn_curves(
    counts: Mapping[tuple[str, int], tuple[int, float]], draws: int
) -> tuple[Array, Array]:
    """Levels, and the tiers' mean success by level and draw."""
    lowest, highest = min(level for _, level in counts), max(level for _, level in counts)
    levels, curves, prior, logs = _family(lowest, highest)
    tiers, rng = sorted({tier for tier, _ in counts}), np.random.default_rng(0)
    total = np.zeros((draws, len(levels)))
    for tier in tiers:
        cells = [counts.get((tier, level), (0, 0)) for level in range(lowest, highest + 1)]
        tasks, solved = np.array(cells).T
        chances = special.softmax(prior + logs @ np.r_[solved, tasks - solved])
        total += curves[chances.cumsum().searchsorted((rng.permutation(draws) + 0.5) / draws)]
    return levels, total.T / len(tiers)
