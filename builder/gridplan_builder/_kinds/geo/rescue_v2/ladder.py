"""The ladder's tier `rescue`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np

from gridplan._kinds.geo.rescue import Rescue, value_saved
from gridplan._kinds.geo.rescue_v2 import KIND
from gridplan._kinds.geo.shared.ground import parse_ground
from gridplan_builder._sampling.levels import Range, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Solution
from ..shared.grid_search import GridGraph, move_costs, squared_distance
from ..shared.random_maps import GroundLevel, rough_ground
from ..victims import Planner, Schedule
from .labels import better_order
from .maker import FILTERS, solution

NEIGHBOURS = 4


@dataclass(frozen=True, kw_only=True)
class RescueLevel(GroundLevel):
    victims: int
    time_limit: int
    saved: Range = (1, 14)
    values: Range = (10, 99)
    balanced: bool = False


def by_remoteness(graph: GridGraph, cells: list[list[int]], values: Range) -> list[int]:
    """Values in proportion to the way to the nearest others, so that no cluster stands out."""
    rows, columns = zip(*cells, strict=True)
    costs = graph.distances(cells)[:, rows, columns]
    remoteness = np.sort(costs + costs.T)[:, 1 : 1 + NEIGHBOURS].sum(axis=1)
    scale = sum(values) / 2 / max(np.median(remoteness), 1)
    return [int(each) for each in np.clip(scale * remoteness, values[0], values[1])]


def propose(level: RescueLevel, seed: int, _: int) -> Any:
    """Any one victim can be saved, with a deadline between the soonest and the latest arrival."""
    rng = Random(seed)
    spec = rough_ground(rng, level)
    ground = parse_ground(spec)
    # From the middle, routes in every direction compete.
    middle = sorted(ground.grid.free_cells(), key=partial(squared_distance, (level.size // 2,) * 2))
    base = rng.choice(middle[: level.size])
    graph = GridGraph(move_costs(ground))
    out, back = (graph.distances([base], backwards)[0] for backwards in (False, True))
    near = [at for at in np.argwhere(out + back <= level.time_limit).tolist() if tuple(at) != base]
    if len(near) < level.victims:
        return None

    def deadline(soonest: float, latest: float) -> int:
        return max(math.ceil(soonest), int(soonest + rng.random() * (latest - soonest)))

    cells = sorted(rng.sample(near, level.victims))
    values = (
        by_remoteness(graph, cells, level.values)
        if level.balanced
        else [rng.randint(*level.values) for _ in cells]
    )
    victims = [
        {
            "at": [row, column],
            "value": value,
            "deadline": deadline(out[row, column], level.time_limit - back[row, column]),
        }
        for (row, column), value in zip(cells, values, strict=True)
    ]
    return spec | {"base": list(base), "time_limit": level.time_limit, "victims": victims}


def solve_if_hard(
    level: RescueLevel, filters: Mapping[str, Planner], problem: Rescue
) -> Solution | None:
    """The solution, if it leaves somebody behind and saves more than any filter does.

    The solver's effort grows steeply with a plan's length, so the level bounds the length.
    """
    schedule, rng = Schedule(problem), Random(0)
    if (
        not level.saved[0]
        <= max(len(it(schedule, rng)) for it in FILTERS.values())
        <= level.saved[1]
    ):
        return None
    orders = {tuple(plan(schedule, rng)) for plan in filters.values() for _ in range(level.runs)}
    # A path may save more than its order names, by crossing other victims' cells.
    paths = map(schedule.stops.round_trip, orders)
    to_beat = max((value_saved(problem, path) for path in paths), default=0)
    order = better_order(schedule, to_beat)
    return solution(schedule, order) if order and len(order) < len(problem.victims) else None


def rescue_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = RescueLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level), solve=partial(solve_if_hard, level, filters), batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
