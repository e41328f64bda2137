"""The legs between stops, as the variables of an integer program for a round trip."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_builder._kinds.geo.tour.heuristics import Costs, rounding

# Wider than HiGHS's own tolerances, so that a bound is never trusted to its last digits.
DOUBT = 1e-4
# A cut that is broken by less is not worth adding.
SLIGHT = 1e-3
INFEASIBLE = 2

Group = NDArray[np.bool_]
"""Whether each stop belongs."""


class Legs(NamedTuple):
    size: int
    """The number of stops."""
    tails: NDArray[np.intp]
    heads: NDArray[np.intp]
    prices: Costs
    degrees: NDArray[np.bool_]
    """One or two rows for each stop, each marking legs of which a trip through it uses `wanted`."""
    wanted: int

    @staticmethod
    def between(costs: Costs) -> "Legs":
        size, stops = len(costs), np.arange(len(costs))[:, None]
        # Paying for the cell entered makes a leg dearer one way, but a trip the same both ways.
        uphill = costs - costs.T
        if abs(uphill - (uphill[0] - uphill[0][:, None])).max() <= rounding(costs.max()):
            tails, heads = np.triu_indices(size, 1)
            prices = (costs + costs.T)[tails, heads] / 2
            return Legs(size, tails, heads, prices, (tails == stops) | (heads == stops), 2)
        tails, heads = np.nonzero(stops != stops.T)
        degrees = np.vstack([tails == stops, heads == stops])
        return Legs(size, tails, heads, costs[tails, heads], degrees, 1)

    def only(self, kept: NDArray[np.bool_]) -> "Legs":
        tails, heads, prices = self.tails[kept], self.heads[kept], self.prices[kept]
        return Legs(self.size, tails, heads, prices, self.degrees[:, kept], self.wanted)

    def among(self, groups: Group) -> NDArray[np.bool_]:
        """For each group, the legs with both ends in it."""
        return groups[:, self.tails] & groups[:, self.heads]

    def groups(self, used: Costs) -> Iterator[tuple[Group, float]]:
        """The groups met by joining the most used legs first, each with the use of its own legs.

        Every subtour of a whole solution is among them, and most of a fractional one.
        """
        order = np.flatnonzero(used > 1e-6)
        order = order[np.argsort(-used[order], kind="stable")]
        tails, heads, used = self.tails[order], self.heads[order], used[order]
        group = np.arange(self.size)
        for tail, head in zip(tails.tolist(), heads.tolist(), strict=True):
            if group[tail] != group[head]:
                group[group == group[head]] = group[tail]
                if not (inside := group == group[tail]).all():
                    yield inside, float(used[inside[tails] & inside[heads]].sum())


def highs_options(whole: bool, deadline: float) -> dict[str, float]:
    return {"mip_rel_gap": 0, "presolve": whole, "time_limit": max(deadline - monotonic(), 0)}
