"""The ladder's tier `rescue`."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np

from gridplan import GridplanError
from gridplan._kinds.geo.rescue import Rescue
from gridplan._kinds.geo.rescue_v2 import KIND
from gridplan._kinds.geo.shared.ground import parse_ground
from gridplan_builder._kinds.geo.rescue_v2.long_plans import FEWEST_VICTIMS, LongLevel, LongPlans
from gridplan_builder._kinds.geo.rescue_v2.maker import FILTERS, most_saved, solution
from gridplan_builder._kinds.geo.rescue_v2.search import searched_order
from gridplan_builder._kinds.geo.shared.grid_search import GridGraph, move_costs
from gridplan_builder._kinds.geo.shared.paths import squared_distance
from gridplan_builder._kinds.geo.shared.random_maps import GroundLevel, rough_ground
from gridplan_builder._kinds.geo.victims.schedule import Schedule
from gridplan_builder._sampling.levels import Range, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Solution


@dataclass(frozen=True, kw_only=True)
class RescueLevel(GroundLevel):
    victims: int
    time_limit: int
    saved: Range = (1, 14)
    values: Range = (10, 99)


def propose(level: RescueLevel, seed: int, _: int) -> Any:
    """Any one victim can be saved, with a deadline between the soonest and the latest arrival."""
    rng = Random(seed)
    spec = rough_ground(rng, level)
    ground = parse_ground(spec)
    # From the middle, routes in every direction compete.
    middle = sorted(ground.grid.free_cells(), key=partial(squared_distance, (level.size // 2,) * 2))
    base = rng.choice(middle[: level.size])
    graph = GridGraph(move_costs(ground))
    out, back = (graph.least([base], backwards)[0] for backwards in (False, True))
    near = [at for at in np.argwhere(out + back <= level.time_limit).tolist() if tuple(at) != base]
    if len(near) < level.victims:
        return None

    def deadline(soonest: float, latest: float) -> int:
        return max(math.ceil(soonest), int(soonest + rng.random() * (latest - soonest)))

    victims = [
        {
            "at": [row, column],
            "value": rng.randint(*level.values),
            "deadline": deadline(out[row, column], level.time_limit - back[row, column]),
        }
        for row, column in sorted(rng.sample(near, level.victims))
    ]
    return spec | {"base": list(base), "time_limit": level.time_limit, "victims": victims}


def solve_if_hard(level: RescueLevel, filters: Collection[str], problem: Rescue) -> Solution | None:
    """The solution, if it leaves somebody behind and saves more than any filter does.

    The solver's effort grows steeply with a plan's length, so that is bounded in place of its time.
    """
    schedule = Schedule(problem)
    orders = {name: plan(schedule) for name, plan in FILTERS.items()}
    if not level.saved[0] <= max(map(len, orders.values())) <= level.saved[1]:
        return None
    bar = most_saved(problem, schedule, (orders[name] for name in filters))
    order = searched_order(schedule, bar + 1)
    return solution(schedule, order) if order and len(order) < len(problem.victims) else None


def rescue_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    if ("hurry" in parameters) == ("time_limit" in parameters):
        raise GridplanError("give either time_limit or hurry")
    if "hurry" in parameters:
        if "saved" in parameters or parameters["victims"] < FEWEST_VICTIMS:
            raise GridplanError(f"hurry needs {FEWEST_VICTIMS} victims or more, and takes no saved")
        long = LongLevel(**parameters)
        return level_stratum(KIND, number, LongPlans(long), long.chosen(FILTERS))
    level = RescueLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level), solve=partial(solve_if_hard, level, filters), batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
