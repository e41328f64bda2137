"""Rescues whose best plan saves dozens, so that the order is as hard to find as a tour.

Put a price on time, and take the trip that gains the most. No trip that takes no longer saves more,
or it would gain more (Everett's theorem). So its time becomes the limit, and the deadlines are set
where it meets them: one integer program both shapes the task and proves it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from gridplan._grading.json_text import whole
from gridplan._kinds.geo.rescue import parse
from gridplan._kinds.geo.rescue_v2 import KIND
from gridplan._kinds.geo.shared.ground import parse_ground
from gridplan_builder._kinds.geo.rescue_v2.maker import FILTERS, most_saved, solution
from gridplan_builder._kinds.geo.rescue_v2.orienteering import Orienteering
from gridplan_builder._kinds.geo.rescue_v2.solver import GAP, is_long
from gridplan_builder._kinds.geo.shared.grid_search import stops_of
from gridplan_builder._kinds.geo.shared.random_maps import (
    GroundLevel,
    rough_ground,
    scattered_stops,
)
from gridplan_builder._kinds.geo.tour.heuristics import cost_of, insertion
from gridplan_builder._kinds.geo.victims.heuristics import Order, best_insertion
from gridplan_builder._kinds.geo.victims.schedule import Schedule
from gridplan_builder._sampling.levels import Range, in_share
from gridplan_builder._sampling.seeds import share_of_seed
from gridplan_builder._sampling.strata import Sample, Seeds, Stratum
from gridplan_builder._tasks.rows import solved_row
from gridplan_builder._tasks.splits import fingerprint_of

FEWEST_VICTIMS = 20
DEADLINES_TRIED = 100
URGENT = 0.3
"""The share of victims whose deadline comes before the time limit."""
# With this prime under the price, two trips gain the same only if their values and times agree.
_PRIME = 1009


@dataclass(frozen=True, kw_only=True)
class LongLevel(GroundLevel):
    victims: int
    hurry: float
    values: Range = (10, 99)


def propose(level: LongLevel, seed: int) -> tuple[Any, Order] | None:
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
        """Those left behind get deadlines like the others', which then give nobody away."""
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
            if share_of_seed(seed) != share or not (drawn := propose(self.level, seed)):
                continue
            spec, order = drawn
            schedule = Schedule(problem := parse(spec))
            plans = (FILTERS[name](schedule) for name in stratum.filters)
            bar = max(*schedule.values, most_saved(problem, schedule, plans))
            if is_long(schedule, best_insertion(schedule)) and schedule.value(order) > bar:
                best = solution(schedule, order)
                row = solved_row(KIND, tier, stratum.difficulty, seed, spec, problem, best)
                yield fingerprint_of(KIND, problem), row
