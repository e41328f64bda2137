"""The best round trip when deadlines are left out, proved by HiGHS.

This is the program for a tour, with one more variable for each stop: whether it is visited. Trips
through fewer than two victims are not considered.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..tour import solver
from ..tour.heuristics import CostMatrix, iterated_search
from ..tour.solver import Group, Legs

NEAREST = 8
# Maximum flows are found in whole numbers, and a cut that is violated by less is not added.
_SCALE, _MIN_FLOW_VIOLATION = 10**8, 1e-5
_UNLIMITED = 1e12


class Trip(NamedTuple):
    stops: tuple[int, ...]
    """In ascending order, beginning with the base."""
    time: float

    def order(self, costs: CostMatrix) -> list[int] | None:
        """The victims, in the first order that a seeded local search finds within the time."""
        orders = islice(iterated_search(costs[np.ix_(self.stops, self.stops)]), solver.MAX_KICKS)
        found = next((order for cost, order in orders if cost <= self.time + 1e-7), None)
        return found and [self.stops[each] for each in found[1:]]


class Orienteering:
    """Maximises the value visited within `limit`.

    Raises `TimeoutError` when the monotonic clock passes `deadline`.
    """

    def __init__(
        self, costs: CostMatrix, values: Sequence[int], limit: float, deadline: float
    ) -> None:
        self._legs, self._values = Legs.between(costs), np.array(values, float)
        self._limit, self._deadline = limit, deadline
        self._cuts: list[tuple[Group, int]] = []
        """Subtour cuts: a trip that visits the stop must also leave the group."""

    def best(self, gap: float) -> list[Trip]:
        """Every best set of stops, or none if they lie more than `gap` below the linear bound.

        The work grows steeply with the gap, and the bound is the same in any solver.
        """
        legs, trips = self._legs, list[Trip]()
        if not self._cuts:
            # Most cuts show on the short legs alone, where they are quicker to find.
            rank = np.where(legs.degrees, legs.prices, np.inf)
            near = rank <= np.partition(rank, NEAREST, axis=1)[:, NEAREST, None]
            self._solve(legs.only(near.sum(axis=0) > 0))
        if (relaxed := self._solve(legs)) is None:
            return []
        ceiling, reduced = relaxed.fun + gap, relaxed.lower.marginals[: len(legs.prices)]
        while True:
            # A leg whose reduced cost exceeds the gap is in no trip below the ceiling.
            kept = legs.only(relaxed.fun + reduced <= ceiling + solver.SOLVER_TOLERANCE)
            if (found := self._solve(kept, ceiling + solver.SOLVER_TOLERANCE, trips)) is None:
                return sorted(trips)
            stops = np.flatnonzero(found.x[-legs.size :] > 0.5).tolist()
            time = math.fsum(kept.prices[found.x[: -legs.size] > 0.5].tolist())
            trips.append(Trip(tuple(stops), time))
            ceiling = found.fun

    def _solve(self, legs: Legs, ceiling: float | None = None, known: Sequence[Trip] = ()) -> Any:
        """The linear program or, with a `ceiling` on the loss, the integer one."""
        from scipy.optimize import linprog
        from scipy.sparse import csr_array

        size, whole, none = legs.size, ceiling is not None, np.zeros(len(legs.prices))
        loss = np.r_[none, -self._values]
        visits = np.tile(np.eye(size), (len(legs.degrees) // size, 1))
        degrees = csr_array(np.c_[legs.degrees, -legs.wanted * visits])
        rows = [np.r_[legs.prices, np.zeros(size)], loss]
        most = [self._limit, _UNLIMITED if ceiling is None else ceiling]
        for trip in known:
            rows.append(np.r_[none, np.where(np.isin(range(size), trip.stops), 1, -1)])
            most.append(len(trip.stops) - 1)
        while True:
            groups = np.array([group for group, _ in self._cuts], bool).reshape(-1, size)
            others = groups & (np.arange(size) != np.array([k for _, k in self._cuts])[:, None])
            found = linprog(
                loss,
                csr_array(np.vstack([*rows, np.c_[legs.among(groups), -1.0 * others]])),
                np.r_[most, np.zeros(len(groups))],
                degrees,
                np.zeros(len(legs.degrees)),
                bounds=np.c_[np.r_[none, np.arange(size) == 0], np.ones(len(loss))],
                integrality=int(whole),
                options=solver.highs_options(whole, self._deadline),
            )
            if found.status == solver.INFEASIBLE:
                return None
            if not found.success:
                raise TimeoutError
            solution = legs, found.x[:-size], found.x[-size:]
            if not (violated := list(_subtours(*solution)) or list(_violated_cuts(*solution))):
                return found
            self._cuts += violated


def _subtours(legs: Legs, used: CostMatrix, visited: CostMatrix) -> Iterator[tuple[Group, int]]:
    """Groups with too many legs among them. It is quick, and may miss some."""
    for inside, among in legs.groups(used):
        away = ~inside if inside[0] else inside
        if (visited * away).max() > visited[inside].sum() - among + solver.MIN_VIOLATION:
            yield away, int((visited * away).argmax())


def _violated_cuts(
    legs: Legs, used: CostMatrix, visited: CostMatrix
) -> Iterator[tuple[Group, int]]:
    """Groups with too little flow to the base for how much one of their stops is visited."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

    shape, live = (legs.size, legs.size), used > 1e-8
    ends, whole = (legs.tails[live], legs.heads[live]), (used[live] * _SCALE).astype(np.int32)
    graph = csr_array((whole, ends), shape)
    graph, left = graph + graph.T, visited.copy()
    # A fully used leg between fully visited stops lies inside some weakest group, if there is one.
    left[0] = 0
    firm = graph.multiply(np.outer(*[left > 1 - _MIN_FLOW_VIOLATION] * 2)) >= _SCALE - 1
    _, parts = connected_components(firm, directed=False)
    while left[stop := int(left.argmax())] > _MIN_FLOW_VIOLATION:
        flow, left[parts == parts[stop]] = maximum_flow(graph, stop, 0), 0
        if flow.flow_value < 2 * (visited[stop] - _MIN_FLOW_VIOLATION) * _SCALE:
            reached = breadth_first_order(graph - flow.flow > 0, stop, return_predecessors=False)
            left[reached] = 0
            yield np.isin(range(legs.size), reached), stop
