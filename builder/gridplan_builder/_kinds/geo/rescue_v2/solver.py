"""The best order of victims, proved by DIDP's A* search or by an integer program.

The search's effort grows steeply with the length of the plan. So for a long plan the integer
program first finds the best round trip without deadlines, which is optimal if it meets them.

Which of several best orders DIDP returns may change with its version. So the order is fixed by a
rule: each step goes to the nearest victim from whom the solver can still reach the optimum.
"""

from math import inf
from time import monotonic

import numpy as np

from gridplan_builder._kinds.geo.rescue_v2.bound import MAX_TICKS, bound_of
from gridplan_builder._kinds.geo.rescue_v2.orienteering import Orienteering
from gridplan_builder._kinds.geo.tour.heuristics import Order
from gridplan_builder._kinds.geo.victims import RescueState, Schedule, most_urgent, nearest
from gridplan_builder._tasks.search import too_large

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
        raise too_large(MAX_SECONDS, "seconds") from None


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
