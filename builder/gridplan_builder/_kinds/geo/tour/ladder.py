"""The ladder's tier `tour`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random
from typing import Any

import numpy as np

from gridplan._kinds.geo.tour import KIND, Tour
from gridplan_builder._sampling.levels import level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Solution
from ..shared.random_maps import GroundLevel, rough_ground, scattered_stops
from .heuristics import Planner, cost_of, iterated_search, relabelled, tolerance_for
from .maker import FILTERS, solve, stops


@dataclass(frozen=True, kw_only=True)
class TourLevel(GroundLevel):
    sites: int


def propose(level: TourLevel, seed: int, _: int) -> Any:
    rng = Random(seed)
    spec = rough_ground(rng, level)
    cells = scattered_stops(rng, spec["grid"], 1 + level.sites)
    return cells and spec | {"base": cells[0], "sites": sorted(cells[1:])}


def solve_if_hard(runs: int, filters: Mapping[str, Planner], problem: Tour) -> Solution | None:
    """A draw is rejected unsolved if a kick for each stop finds no tour below the filters'."""
    costs, rng = stops(problem).costs, Random(0)
    if np.isinf(costs).any():
        return None
    kicks, found = islice(iterated_search(costs), len(costs)), math.inf
    # The last filters are the strongest, so trying them first rejects a draw sooner.
    for plan in reversed([*filters.values()]):
        for _ in range(runs):
            to_beat = cost_of(costs, relabelled(plan, costs, rng))
            while found >= to_beat - tolerance_for(to_beat):
                if (kick := next(kicks, None)) is None:
                    return None
                found = kick[0]
    return solve(problem)


def tour_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = TourLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level), solve=partial(solve_if_hard, level.runs, filters), batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
