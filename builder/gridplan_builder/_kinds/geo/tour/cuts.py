"""The linear relaxation of a round trip from stop 0, and cuts that tighten it.

Its variables are the use of each leg, and then whether each stop is visited.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .heuristics import CostMatrix, tolerance_for

# A cut that is violated by less is not worth adding.
MIN_VIOLATION = 1e-3
WHOLE = 1e-6
"""How near to 0 or 1 a variable must be to count as a whole number."""

Mask = NDArray[np.bool_]
Vector = NDArray[np.float64]


class Legs(NamedTuple):
    size: int
    """The number of stops."""
    tails: NDArray[np.intp]
    heads: NDArray[np.intp]
    prices: Vector
    directed: bool

    @staticmethod
    def between(costs: CostMatrix) -> "Legs":
        # Paying for the cell entered makes legs asymmetric, but a trip costs the same both ways.
        size, uphill = len(costs), costs - costs.T
        if abs(uphill - (uphill[0] - uphill[0][:, None])).max() <= tolerance_for(costs.max()):
            tails, heads = np.triu_indices(size, 1)
            return Legs(size, tails, heads, (costs + costs.T)[tails, heads] / 2, False)
        tails, heads = np.nonzero(~np.eye(size, dtype=bool))
        return Legs(size, tails, heads, costs[tails, heads], True)

    def only(self, kept: Mask) -> "Legs":
        return Legs(self.size, self.tails[kept], self.heads[kept], self.prices[kept], self.directed)

    def degrees(self) -> Vector:
        """Rows that equal zero: a visited stop is entered and left once."""
        stops, visits = np.arange(self.size)[:, None], np.eye(self.size)
        leaving, entering = self.tails == stops, self.heads == stops
        if self.directed:
            return np.block([[leaving, -visits], [entering, -visits]])
        return np.hstack([leaving | entering, -2 * visits])


class Cut(NamedTuple):
    """The use of the legs between the marked `pairs`, less these `visits`, is at most `most`."""

    pairs: Mask
    visits: Vector
    most: int = 0

    def row(self, legs: Legs) -> Vector:
        return np.concatenate([self.pairs[legs.tails, legs.heads], -self.visits])


def violated_cuts(legs: Legs, used: Vector, visited: Vector) -> list[Cut]:
    """Every subtour of an integer solution is among them, and most of a fractional one."""
    live = used > WHOLE
    legs, used = legs.only(live), used[live]
    return list(_subtours(legs, used, visited)) or list(_blossoms(legs, used, visited))


def _joined(size: int, pairs: NDArray[np.intp]) -> tuple[NDArray[np.intp], list[Mask]]:
    """Joins each pair of stops in turn. Gives each stop's last group, and all groups on the way."""
    group, met = np.arange(size), []
    for tail, head in pairs.tolist():
        old, new = group.item(tail), group.item(head)
        if old != new:
            group[group == old] = new
            met.append(group == new)
    return group, met


def _subtours(legs: Legs, used: Vector, visited: Vector) -> Iterator[Cut]:
    """A trip that visits a stop across a group's border from the base must cross that border.

    Tries the ends of each leg, and the groups that are met by joining the most used legs first.
    """
    size, stops = legs.size, np.eye(legs.size, dtype=bool)
    _, met = _joined(size, np.c_[legs.tails, legs.heads][np.argsort(-used, kind="stable")])
    ends = stops[legs.tails] | stops[legs.heads]
    groups = np.array([*ends[~ends[:, 0]], *met])
    within = groups[:, legs.tails] & groups[:, legs.heads]
    # Half the use of the legs over each group's border. A matrix product would start threads.
    border = (groups * visited).sum(axis=1) - (within * used).sum(axis=1)
    away = visited * (groups != groups[:, :1])
    for index in np.flatnonzero(away.max(axis=1) > border + MIN_VIOLATION):
        inside = groups[index]
        smaller = inside if 2 * inside.sum() <= size else ~inside
        yield Cut(np.outer(smaller, smaller), 1.0 * smaller - stops[away[index].argmax()])


def _blossoms(legs: Legs, used: Vector, visited: Vector) -> Iterator[Cut]:
    """Edmonds's cuts: groups joined by partly used legs, left by an odd number of whole legs."""
    use = np.zeros((legs.size, legs.size))
    np.add.at(use, (legs.tails, legs.heads), used)
    use += use.T
    whole = use > 1 - WHOLE
    # The base may have several legs to one stop, whose sum is not bounded by 1.
    whole[0] = whole[:, 0] = False
    parts, _ = _joined(len(use), np.argwhere(np.triu((use > WHOLE) & ~whole)))
    for part in np.flatnonzero(np.bincount(parts) > 2):
        inside = parts == part
        leaving = whole & (inside[:, None] != inside)
        cut = Cut(np.outer(inside, inside) | leaving, 1.0 * inside, int(leaving.sum() // 4))
        if use[cut.pairs].sum() / 2 - visited[inside].sum() > cut.most + MIN_VIOLATION:
            yield cut
