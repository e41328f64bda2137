"""The best order of victims, proved by DIDP's A* search with an upper bound, or by HiGHS.

The search's effort grows steeply with the length of the plan. So for a long plan the integer
program first finds the best round trip without deadlines, which is optimal if it meets them.

Which of several best orders DIDP returns may change with its version. So the order is fixed by a
rule: each step goes to the nearest victim from whom the solver can still reach the optimum.
"""

from math import inf
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._tasks.search import TooLarge
from ..tour.solver import Order
from ..victims import RescueState, Schedule, most_urgent, nearest
from .orienteering import Orienteering

# An upper bound on what a rescue can still save, with which the solver prunes most states.
# It is a Lagrangian relaxation. A walk may save a victim repeatedly, which is easy to optimise.
# Each visit pays that victim's multiplier, and each open victim's multiplier is refunded once.
# Any multipliers give a valid bound, so they change the solver's speed and never its result.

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


MAX_SECONDS = 60
LONGEST_SEARCHED = 14
GAP = 12
"""How far below the linear bound a long plan is first looked for."""


def best_order(schedule: Schedule, known: Order) -> Order | None:
    """`known` is any plan. Raises `TaskError` if the proof takes too long."""
    deadline, least = monotonic() + MAX_SECONDS, max(schedule.value(known), 1)
    try:
        order = _best_trip(schedule, deadline) if is_long(schedule, known) else None
        return order or searched_order(schedule, least, deadline)
    except TimeoutError:
        raise TooLarge(MAX_SECONDS, "seconds") from None


def is_long(schedule: Schedule, plan: Order) -> bool:
    """A plan that saves everyone needs no proof."""
    return LONGEST_SEARCHED < len(plan) < len(schedule.start.open)


def _best_trip(schedule: Schedule, deadline: float) -> Order | None:
    stops = [0, *schedule.start.open]
    costs, values = schedule.stops.costs[np.ix_(stops, stops)], [schedule.values[k] for k in stops]
    program = Orienteering(costs, values, limit=schedule.due[0], deadline=deadline)
    gap = GAP
    while not (trips := program.best(gap)):
        gap *= 2
    order = [stops[each] for each in trips[0]._replace(time=schedule.due[0]).order(costs) or ()]
    if schedule.value(order) < max(values):
        return None
    return next((way for way in (order, order[::-1]) if schedule.return_time(way)), None)


class _Solver:
    """A state is dominated by one at the same stop that is no later and has more victims open."""

    def __init__(self, schedule: Schedule, least: int, deadline: float) -> None:
        import didppy as dp

        self._schedule, self._deadline = schedule, deadline
        self._model = model = dp.Model(maximize=True)
        stop = model.add_object_type(number=len(schedule.values))
        self._at = at = model.add_element_var(stop, 0)
        self._time = time = model.add_float_resource_var(0, less_is_better=True)
        self._open = victims = model.add_set_resource_var(stop, [], less_is_better=False)
        travel = model.add_float_table(np.minimum(schedule.travel, 1e300).tolist())
        latest, other = model.add_float_table(schedule.latest), model.add_local_var()
        # A table takes no float for an index, so with a bound the time is also kept as an integer.
        bound, self._tick = bound_of(schedule, least), None
        if bound:
            clock = model.add_object_type(number=bound.walks.shape[1])
            self._tick = tick = model.add_element_resource_var(clock, 0, less_is_better=True)
            ticks = model.add_element_table(
                np.minimum(schedule.travel, MAX_TICKS).astype(int).tolist()
            )
            walks, multipliers = (model.add_int_table(each.tolist()) for each in bound)
            model.add_dual_bound(walks[at, tick] + multipliers[victims])
        for victim in schedule.start.open:
            arrival = time + travel[at, victim]
            still_open = victims.remove(victim).filter(other, arrival <= latest[victim, other])
            effects = [(victims, still_open), (at, victim), (time, arrival)]
            model.add_transition(
                dp.Transition(
                    name=str(victim),
                    cost=schedule.values[victim] + dp.IntExpr.state_cost(),
                    preconditions=[victims.contains(victim)],
                    effects=[*effects, (tick, tick + ticks[at, victim])] if bound else effects,
                )
            )
        model.add_base_case([victims.is_empty()])
        model.add_dual_bound(model.add_int_table(schedule.values)[victims])

    def best(self, state: RescueState, least: int) -> list[int] | None:
        """The best order from a state on, if it saves at least `least`."""
        import didppy as dp

        if self._schedule.value(state.open) < least:
            return None
        # Where there is time for everyone, all orders tie, and the solver would try them all.
        for rank in (nearest, most_urgent):
            if len(order := self._schedule.greedy(state, rank)) == len(state.open):
                return order
        self._model.set_target(self._at, state.at)
        self._model.set_target(self._time, float(state.time))
        if self._tick is not None:
            self._model.set_target(self._tick, int(state.time))
        self._model.set_target(self._open, list(state.open))
        found = dp.CAASDy(
            self._model,
            primal_bound=least - 1,
            time_limit=max(self._deadline - monotonic(), 0) if self._deadline < inf else None,
            quiet=True,
            initial_registry_capacity=128,
        ).search()
        if found.time_out:
            raise TimeoutError
        return [int(each.name) for each in found.transitions] or None


def searched_order(schedule: Schedule, least: int = 1, deadline: float = inf) -> list[int] | None:
    """The best order, if it saves at least `least`. Raises `TimeoutError` past the `deadline`."""
    solver, state, order = _Solver(schedule, least, deadline), schedule.start, []
    if not (plan := solver.best(state, least)):
        return None
    while plan:
        left = schedule.value(plan)
        for _, victim in sorted((round(schedule.travel[state.at][k], 7), k) for k in state.open):
            following, needed = schedule.after(state, victim), left - schedule.values[victim]
            rest = plan[1:] if victim == plan[0] else solver.best(following, needed)
            if rest is not None:
                order.append(victim)
                state, plan = following, rest
                break
    return order
