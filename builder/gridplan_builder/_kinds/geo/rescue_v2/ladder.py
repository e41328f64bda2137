"""The ladder's tier `rescue`. A level with `time_limit` has short plans, and one with `hurry` long.

Long plans are too slow to search for, so their tasks are built around the optimum. Put a price on
time, and find the trip with the highest value less that price. No trip of equal or less time saves
more (Everett's theorem). That trip's time becomes the limit, and every deadline is one it meets.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np

from gridplan import GridplanError
from gridplan._grading.json_text import whole
from gridplan._kinds.geo.rescue import Rescue, parse
from gridplan._kinds.geo.rescue_v2 import KIND
from gridplan._kinds.geo.shared.ground import parse_ground
from gridplan_builder._sampling.levels import Range, in_share, level_stratum
from gridplan_builder._sampling.strata import (
    RejectionSampler,
    Sample,
    Seeds,
    Stratum,
    share_of_seed,
)
from gridplan_builder._tasks.maker import Solution
from gridplan_builder._tasks.rows import fingerprint_of, solved_row
from ..shared.grid_search import GridGraph, move_costs, squared_distance, stops_of
from ..shared.random_maps import GroundLevel, rough_ground, scattered_stops
from ..tour.solver import Order, cost_of, insertion
from ..victims import Schedule, best_insertion
from .maker import FILTERS, best_value, solution
from .orienteering import Orienteering
from .solver import GAP, is_long, searched_order

MIN_LONG_VICTIMS = 20
DEADLINES_TRIED = 100
URGENT = 0.3
"""The share of victims whose deadline comes before the time limit."""
# The price's denominator. As it is prime, two trips tie only if their values and times agree.
_PRIME = 1009


@dataclass(frozen=True, kw_only=True)
class LongLevel(GroundLevel):
    victims: int
    hurry: float
    values: Range = (10, 99)


def propose_long(level: LongLevel, seed: int) -> tuple[Any, Order] | None:
    """A spec in the seed's share, with its best order."""
    rng = Random(seed)
    spec = rough_ground(rng, level)
    if not (cells := scattered_stops(rng, spec["grid"], 1 + level.victims)):
        return None
    base, *places = cells[0], *sorted(cells[1:])
    costs = stops_of(parse_ground(spec), tuple((row, col) for row, col in (base, *places))).costs
    if np.isinf(costs).any():
        return None
    values = [0, *(rng.randint(*level.values) for _ in places)]
    price = level.hurry * sum(values) / cost_of(costs, insertion(costs, farthest=True))
    trips = Orienteering(costs, values, price=round(price * _PRIME) / _PRIME).best(GAP)
    if len(trips) != 1 or not (order := trips[0].order(costs)) or len(order) == len(places):
        return None
    limit = whole(round(trips[0].time, 7))
    arrivals = dict(zip(order, costs[[0, *order[:-1]], order].cumsum().tolist(), strict=True))

    def deadline(victim: int) -> float:
        """Victims outside the best plan get similar deadlines, so a deadline is no hint."""
        soonest = arrivals.get(victim, max(costs[0, victim], rng.random() * limit))
        early = min(limit, math.ceil(soonest + rng.random() * limit / 3))
        return early if rng.random() < URGENT else limit

    for _ in range(DEADLINES_TRIED):
        victims = [
            {"at": at, "value": values[victim], "deadline": deadline(victim)}
            for victim, at in enumerate(places, 1)
        ]
        spec |= {"base": base, "time_limit": limit, "victims": victims}
        if in_share(KIND, spec, seed):
            return spec, order
    return None


@dataclass(frozen=True, eq=False)
class LongPlans:
    level: LongLevel
    batch: int = 4

    def sample(self, stratum: Stratum, tier: str, seeds: Seeds, share: str) -> Iterator[Sample]:
        for seed in seeds.tolist():
            if share_of_seed(seed) != share or not (drawn := propose_long(self.level, seed)):
                continue
            spec, order = drawn
            schedule = Schedule(problem := parse(spec))
            plans = (FILTERS[name](schedule) for name in stratum.filters)
            to_beat = max(*schedule.values, best_value(problem, schedule, plans))
            if is_long(schedule, best_insertion(schedule)) and schedule.value(order) > to_beat:
                best = solution(schedule, order)
                row = solved_row(KIND, tier, stratum.difficulty, seed, spec, problem, best)
                yield fingerprint_of(KIND, problem), row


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


def solve_if_hard(level: RescueLevel, filters: Collection[str], problem: Rescue) -> Solution | None:
    """The solution, if it leaves somebody behind and saves more than any filter does.

    The solver's effort grows steeply with a plan's length, so the level bounds the length.
    """
    schedule = Schedule(problem)
    orders = {name: plan(schedule) for name, plan in FILTERS.items()}
    if not level.saved[0] <= max(map(len, orders.values())) <= level.saved[1]:
        return None
    to_beat = best_value(problem, schedule, (orders[name] for name in filters))
    order = searched_order(schedule, to_beat + 1)
    return solution(schedule, order) if order and len(order) < len(problem.victims) else None


def rescue_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    if ("hurry" in parameters) == ("time_limit" in parameters):
        raise GridplanError("give either time_limit or hurry")
    if "hurry" in parameters:
        if "saved" in parameters or parameters["victims"] < MIN_LONG_VICTIMS:
            raise GridplanError(
                f"hurry needs {MIN_LONG_VICTIMS} victims or more, and takes no saved"
            )
        long = LongLevel(**parameters)
        return level_stratum(KIND, number, LongPlans(long), long.chosen(FILTERS))
    level = RescueLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level), solve=partial(solve_if_hard, level, filters), batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
