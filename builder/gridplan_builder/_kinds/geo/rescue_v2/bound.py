"""An upper bound on what a rescue can still save, with which the solver prunes most states.

It is a Lagrangian relaxation. A walk may save a victim repeatedly, which is easy to optimise. Each
visit is charged that victim's multiplier, and each open victim's multiplier is refunded once.
Any multipliers give a valid bound, so they change the solver's speed and never its result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._kinds.geo.victims import Schedule

# With fewer victims the solver is quicker alone, and a longer time limit makes the table too slow.
MIN_VICTIMS, MAX_TICKS = 40, 1000
ROUNDS = 14
_IMPOSSIBLE = -(10**12)

Integers = NDArray[np.int64]


class Bound(NamedTuple):
    """No plan from a stop at a time saves more than `walks` there, plus the open `multipliers`."""

    walks: Integers
    multipliers: Integers


def bound_of(schedule: Schedule, reached: int) -> Bound | None:
    """For a large rescue whose times are whole. `reached` is about the value of some plan."""
    costs, end = schedule.stops.costs, int(schedule.deadlines[0])
    if len(schedule.start.open) < MIN_VICTIMS or end > MAX_TICKS or (costs != costs.round()).any():
        return None
    travel = np.minimum(costs, end + 1).astype(np.int64)
    last = np.minimum(np.add(schedule.deadlines, 1e-6), schedule.deadlines[0] + 1e-6 - travel[:, 0])
    np.fill_diagonal(travel, end + 1)
    values = np.array(schedule.values)
    multipliers, direction, step_size, least = 0.55 * values, np.zeros(len(values)), 0.5, np.inf
    for _ in range(ROUNDS):
        whole = multipliers.astype(np.int64)
        walks, visits = _best_walks(travel, last, values - whole, end)
        if (top := walks[0, 0] + whole.sum()) < least:
            least, best = top, Bound(np.maximum(walks, 0), whole)
        else:
            step_size *= 0.9
        # Multipliers rise for victims whom the best walk saves twice, and fall for those it misses.
        direction = 0.75 * direction + 0.25 * (visits - 1) * ((multipliers > 0) | (visits > 1))
        gap = max(min(top - reached, 1.3 * (least - reached)), 1)
        multipliers = np.clip(
            multipliers + step_size * gap * direction / (direction @ direction + 1e-9), 0, values
        )
    return best


def _best_walks(
    travel: Integers, last: NDArray[np.float64], rewards: Integers, end: int
) -> tuple[Integers, Integers]:
    """The best reward from each stop at each time, and how often the best walk visits each stop.

    A walk may not go straight back, so the runner-up is kept beside each best. Stop 0 ends it.
    """
    gains = np.full((2, len(rewards), end + 2), _IMPOSSIBLE)
    onward = np.zeros(gains.shape, np.int64)
    for time in range(end, -1, -1):
        live = np.flatnonzero(last >= time)
        cells = np.minimum(travel[np.ix_(live, live)] + time, end + 1) + live * (end + 2)
        turns_back = onward[0].take(cells) == live[:, None]
        options = np.where(turns_back, gains[1].take(cells), gains[0].take(cells)) + rewards[live]
        options[:, 0], rows = 0, np.arange(len(live))
        for rank in (0, 1):
            chosen = options.argmax(axis=1)
            gains[rank, live, time] = options[rows, chosen]
            onward[rank, live, time] = np.where(chosen, live[chosen], -1)
            options[rows, chosen] = np.where(chosen, _IMPOSSIBLE, 0)
    visits, before, at, time = np.zeros(len(rewards), np.int64), -2, 0, 0
    while (stop := onward[int(onward[0, at, time] == before), at, time]) > 0:
        visits[stop] += 1
        before, at, time = at, stop, time + travel[at, stop]
    return gains[0], visits
