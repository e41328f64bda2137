"""An upper bound on what a rescue can still save, which spares the solver most of its states.

A walk that may save a victim again and again is easy to optimise. Charging a toll for each visit,
and paying each open victim's toll back once, keeps that a bound and makes it tight (a Lagrangian
relaxation). Any tolls give a true bound, so they change the solver's speed and never its result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._kinds.geo.victims import Schedule

# With fewer victims the solver is quicker alone, and a longer clock makes the table too slow.
MIN_VICTIMS, MAX_TICKS = 40, 1000
ROUNDS = 14
_NEVER = -(10**12)

Whole = NDArray[np.int64]


class Bound(NamedTuple):
    """No plan from a stop at a time saves more than `walks` there, plus the open `tolls`."""

    walks: Whole
    tolls: Whole


def bound_of(schedule: Schedule, reached: int) -> Bound | None:
    """For a large rescue whose times are whole. `reached` is about the value of some plan."""
    costs, end = schedule.stops.costs, int(schedule.deadlines[0])
    if len(schedule.start.open) < MIN_VICTIMS or end > MAX_TICKS or (costs != costs.round()).any():
        return None
    travel = np.minimum(costs, end + 1).astype(np.int64)
    last = np.minimum(np.add(schedule.deadlines, 1e-6), schedule.deadlines[0] + 1e-6 - travel[:, 0])
    np.fill_diagonal(travel, end + 1)
    values = np.array(schedule.values)
    tolls, drift, pace, least = 0.55 * values, np.zeros(len(values)), 0.5, np.inf
    for _ in range(ROUNDS):
        whole = tolls.astype(np.int64)
        walks, visits = _best_walks(travel, last, values - whole, end)
        if (top := walks[0, 0] + whole.sum()) < least:
            least, best = top, Bound(np.maximum(walks, 0), whole)
        else:
            pace *= 0.9
        # Tolls rise on the victims whom the best walk saves twice, and fall on those it misses.
        drift = 0.75 * drift + 0.25 * (visits - 1) * ((tolls > 0) | (visits > 1))
        gap = max(min(top - reached, 1.3 * (least - reached)), 1)
        tolls = np.clip(tolls + pace * gap * drift / (drift @ drift + 1e-9), 0, values)
    return best


def _best_walks(
    travel: Whole, last: NDArray[np.float64], pay: Whole, end: int
) -> tuple[Whole, Whole]:
    """The most pay from each stop at each time, and how often the best walk visits each stop.

    A walk may not go straight back, so the runner-up is kept beside each best. Stop 0 ends it.
    """
    gains = np.full((2, len(pay), end + 2), _NEVER)
    onward = np.zeros(gains.shape, np.int64)
    for time in range(end, -1, -1):
        live = np.flatnonzero(last >= time)
        cells = np.minimum(travel[np.ix_(live, live)] + time, end + 1) + live * (end + 2)
        turns_back = onward[0].take(cells) == live[:, None]
        options = np.where(turns_back, gains[1].take(cells), gains[0].take(cells)) + pay[live]
        options[:, 0], rows = 0, np.arange(len(live))
        for rank in (0, 1):
            chosen = options.argmax(axis=1)
            gains[rank, live, time] = options[rows, chosen]
            onward[rank, live, time] = np.where(chosen, live[chosen], -1)
            options[rows, chosen] = np.where(chosen, _NEVER, 0)
    visits, before, at, time = np.zeros(len(pay), np.int64), -2, 0, 0
    while (stop := onward[int(onward[0, at, time] == before), at, time]) > 0:
        visits[stop] += 1
        before, at, time = at, stop, time + travel[at, stop]
    return gains[0], visits
