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
    found = [*_overused_legs(legs, used, visited), *_subtours(legs, used, visited)]
    return found or list(_blossoms(legs, used, visited))


def _subtour(inside: Mask, away: int) -> Cut:
    """A trip that visits the stop `away` must cross this group's border, to meet the base."""
    smaller = inside if 2 * inside.sum() <= len(inside) else ~inside
    return Cut(np.outer(smaller, smaller), 1.0 * smaller - (np.arange(len(inside)) == away))


def _overused_legs(legs: Legs, used: Vector, visited: Vector) -> Iterator[Cut]:
    least = np.minimum(visited[legs.tails], visited[legs.heads])
    over = (used > least + MIN_VIOLATION) & (legs.tails > 0) & (legs.heads > 0)
    for ends in np.c_[legs.tails[over], legs.heads[over]]:
        inside = np.zeros(legs.size, bool)
        inside[ends] = True
        yield _subtour(inside, ends[visited[ends].argmax()])


def _subtours(legs: Legs, used: Vector, visited: Vector) -> Iterator[Cut]:
    """Tries the groups that are met by joining the most used legs first."""
    order = np.argsort(-used, kind="stable")
    ordered = list(zip(*(it[order].tolist() for it in (legs.tails, legs.heads, used)), strict=True))
    visits = visited.tolist()
    group, members = list(range(legs.size)), [[stop] for stop in range(legs.size)]
    # By group: the use of its legs to each stop, and half the use of the legs over its border.
    touching, border = [dict[int, float]() for _ in group], visits.copy()
    for tail, head, use in ordered:
        touching[tail][head] = touching[head][tail] = touching[tail].get(head, 0) + use
    for tail, head, _ in ordered:
        small, large = group[tail], group[head]
        if small == large:
            continue
        if len(members[small]) > len(members[large]):
            small, large = large, small
        near = (each for stop in members[small] for each in touching[stop].items())
        border[large] += border[small] - sum(use for stop, use in near if group[stop] == large)
        for stop in members[small]:
            group[stop] = large
        members[large] += members[small]
        if border[large] < 1 - MIN_VIOLATION:
            inside = np.equal(group, large)
            away = visited * (inside != inside[0])
            if away.max() > border[large] + MIN_VIOLATION:
                yield _subtour(inside, int(away.argmax()))


def _blossoms(legs: Legs, used: Vector, visited: Vector) -> Iterator[Cut]:
    """Edmonds's cuts: groups joined by partly used legs, left by an odd number of whole legs."""
    use = np.zeros((legs.size, legs.size))
    np.add.at(use, (legs.tails, legs.heads), used)
    use += use.T
    whole = use > 1 - WHOLE
    # The base may have several legs to one stop, whose sum is not bounded by 1.
    whole[0] = whole[:, 0] = False
    parts = np.arange(legs.size)
    for tail, head in np.argwhere(np.triu((use > WHOLE) & ~whole)).tolist():
        parts[parts == parts[head]] = parts[tail]
    for part in np.flatnonzero(np.bincount(parts) > 2):
        inside = parts == part
        leaving = whole & (inside[:, None] != inside)
        cut = Cut(np.outer(inside, inside) | leaving, 1.0 * inside, int(leaving.sum() // 4))
        if use[cut.pairs].sum() / 2 - visited[inside].sum() > cut.most + MIN_VIOLATION:
            yield cut
