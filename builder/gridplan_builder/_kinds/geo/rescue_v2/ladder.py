"""The ladder's tier `rescue`. A level with `time_limit` has short plans, and one with `hurry` long.

In both, every value and deadline is drawn before the task is solved.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np

from gridplan import GridplanError
from gridplan._kinds.geo.rescue import Rescue, parse, victims_saved
from gridplan._kinds.geo.rescue_v2 import KIND
from gridplan._kinds.geo.shared.ground import parse_ground
from gridplan_builder._sampling.levels import Level, Range, in_share, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum, share_of_seed
from gridplan_builder._tasks.maker import Solution
from ..shared.grid_search import GridGraph, move_costs, squared_distance
from ..shared.random_maps import GroundLevel, rough_ground, scattered_stops
from ..tour.heuristics import cost_of, insertion
from .heuristics import Schedule, best_insertion
from .labels import better_order
from .maker import FILTERS, solution
from .orienteering import Orienteering
from .solver import LONGEST_SEARCHED

MIN_LONG_VICTIMS = 20
NO_LIMIT = 10**9
URGENT = 0.15
"""In a long rescue, the share of victims whom only a nearly direct way reaches in time."""
SPARE = 0.3
"""The most time to spare, in legs of the mean length."""
SPLITS_TRIED = 60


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
    out, back = (graph.distances([base], backwards)[0] for backwards in (False, True))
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


@dataclass(frozen=True, kw_only=True)
class LongLevel(GroundLevel):
    victims: int
    hurry: float
    values: Range = (10, 99)


def propose_long(level: LongLevel, seed: int, _: int) -> Any:
    """The limit leaves a little time to spare after the most profitable trip at a price on time.

    Such a limit is as tight as any other, and its optimum is ten times quicker to prove.
    """
    rng = Random(seed)
    spec = rough_ground(rng, level)
    if not (cells := scattered_stops(rng, spec["grid"], 1 + level.victims)):
        return None
    victims = [
        {"at": at, "value": rng.randint(*level.values), "deadline": NO_LIMIT}
        for at in sorted(cells[1:])
    ]
    spec |= {"base": cells[0], "time_limit": NO_LIMIT, "victims": victims}
    relaxed = parse(spec)
    costs = Schedule(relaxed).stops.costs
    if np.isinf(costs).any():
        return None
    whole_trip = cost_of(costs, insertion(costs, farthest=True))
    leg = whole_trip / len(costs)
    # Too many openings would lead to a far victim in time.
    nearer = np.argsort(costs[0, 1:], kind="stable")[: level.victims // 2].tolist()
    for index in rng.sample(nearer, round(URGENT * level.victims)):
        victims[index]["deadline"] = math.ceil(costs[0, index + 1] + rng.random() * leg)
    # With the same ground, the ways between the stops are not searched again.
    schedule = Schedule(relaxed._replace(victims=parse(spec).victims))
    price = level.hurry * sum(schedule.values) / whole_trip
    if (time := Orienteering(schedule).profitable_time(price)) is None:
        return None
    limit = math.floor(round(time, 6) + rng.random() * leg * SPARE)
    # Deadlines within a victim's way home of the limit never bind, so drawing them anew until the
    # task falls in the seed's split costs no second solve.
    for _ in range(SPLITS_TRIED):
        idle = (math.ceil(limit - rng.random() * costs[stop, 0]) for stop in range(1, len(costs)))
        own = [
            it | {"deadline": min(it["deadline"], late)}
            for it, late in zip(victims, idle, strict=True)
        ]
        drawn = spec | {"time_limit": limit, "victims": own}
        if in_share(KIND, drawn, seed):
            return drawn
    return None


def _filters_best(level: Level, problem: Rescue, schedule: Schedule) -> int:
    """A path may save more than its order names, by crossing other victims' cells."""
    rng, filters = Random(0), level.chosen(FILTERS)
    orders = {tuple(plan(schedule, rng)) for plan in filters.values() for _ in range(level.runs)}
    paths = map(schedule.stops.round_trip, orders)
    return max((sum(victims_saved(problem, path).values()) for path in paths), default=0)


def solve_if_hard(level: RescueLevel, problem: Rescue) -> Solution | None:
    """The solution, if it leaves somebody behind and saves more than any filter does.

    The solver's effort grows steeply with a plan's length, so the level bounds the length.
    """
    schedule = Schedule(problem)
    longest = max(len(plan(schedule, Random(0))) for plan in FILTERS.values())
    if not level.saved[0] <= longest <= level.saved[1]:
        return None
    order = better_order(schedule, _filters_best(level, problem, schedule))
    return solution(schedule, order) if order and len(order) < len(problem.victims) else None


def solve_if_long(level: LongLevel, problem: Rescue) -> Solution | None:
    schedule = Schedule(problem)
    if not LONGEST_SEARCHED < len(best_insertion(schedule, Random(0))) < len(schedule.start.open):
        return None
    order = Orienteering(schedule).best_order()
    hard = order and schedule.value(order) > _filters_best(level, problem, schedule)
    return solution(schedule, order) if order and hard else None


def rescue_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    if ("hurry" in parameters) == ("time_limit" in parameters):
        raise GridplanError("give either time_limit or hurry")
    if "time_limit" in parameters:
        level: Any = RescueLevel(**parameters)
        draw, solve = partial(propose, level), partial(solve_if_hard, level)
        sampler = RejectionSampler(draw, solve=solve, batch=32)
    elif "saved" in parameters or parameters["victims"] < MIN_LONG_VICTIMS:
        raise GridplanError(f"hurry needs {MIN_LONG_VICTIMS} victims or more, and takes no saved")
    else:
        level = LongLevel(**parameters)
        draw, solve = partial(propose_long, level), partial(solve_if_long, level)
        sampler = RejectionSampler(draw, share_of_seed=share_of_seed, solve=solve, batch=4)
    return level_stratum(KIND, number, sampler, level.chosen(FILTERS))
