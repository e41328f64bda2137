"""Cheapest paths through an array of cells in any number of dimensions, by scipy's Dijkstra."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from gridplan._kinds.geo.grid import WALL, Grid

Offset = tuple[int, ...]
Node = TypeVar("Node", bound=tuple[int, ...])
Costs = Mapping[Offset, NDArray[np.float64]]
"""For each move, its cost from every cell: infinite where it is illegal or leaves the array."""


def free_mask(grid: Grid) -> NDArray[np.bool_]:
    letters = np.frombuffer("".join(grid.rows).encode(), np.uint8)
    mask: NDArray[np.bool_] = letters.reshape(grid.height, grid.width) != ord(WALL)
    return mask


def ahead(values: NDArray[Any], offsets: Sequence[Offset]) -> Iterator[NDArray[Any]]:
    """For each offset, what lies that far from every cell: zero or false past the edge."""
    padded = np.zeros([size + 2 for size in values.shape], values.dtype)
    padded[(slice(1, -1),) * values.ndim] = values
    for offset in offsets:
        sides = zip(offset, values.shape, strict=True)
        yield padded[tuple(slice(1 + step, 1 + step + size) for step, size in sides)]


def towards(offset: Offset, start: Sequence[int], goal: Sequence[int]) -> bool:
    """Whether a move's row and column both stay or go the way that the goal lies from the start."""
    return all(not offset[axis] or offset[axis] * (goal[axis] - start[axis]) > 0 for axis in (0, 1))


def only_towards(costs: Costs, start: Sequence[int], goal: Sequence[int]) -> Costs:
    return {
        offset: each if towards(offset, start, goal) else np.full_like(each, np.inf)
        for offset, each in costs.items()
    }


def counting_moves(costs: Costs) -> Costs:
    """The same legal moves at a cost of 1 each."""
    return {offset: np.where(each < np.inf, 1.0, np.inf) for offset, each in costs.items()}


class Lattice:
    """The graph of the legal moves."""

    def __init__(self, costs: Costs) -> None:
        from scipy.sparse import csr_array

        stacked = np.stack(list(costs.values()), axis=-1)
        self._shape = stacked.shape[:-1]
        self._weights = stacked.reshape(-1, len(costs))
        self._jumps = [self._index(offset) for offset in costs]
        size, legal = len(self._weights), self._weights < np.inf
        targets = np.arange(size, dtype=np.int32)[:, None] + np.array(self._jumps, np.int32)
        starts = np.zeros(size + 1, np.int32)
        starts[1:] = legal.cumsum(dtype=np.int32)[len(costs) - 1 :: len(costs)]
        self._graph = csr_array((self._weights[legal], targets[legal], starts), shape=(size, size))

    def least(self, starts: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """For each start, an array of the least cost of reaching every cell."""
        from scipy.sparse.csgraph import dijkstra

        costs: NDArray[np.float64] = dijkstra(self._graph, indices=list(map(self._index, starts)))
        return costs.reshape(-1, *self._shape)

    def path(self, start: Node, goal: Node) -> list[Node] | None:
        """A cheapest path, both ends included.

        It is traced from the costs, which every version of scipy agrees on to the last bit, as
        they need not on predecessors. Free moves can form loops, so the trace may backtrack.
        """
        least, weight = self.least([start]).item, self._weights.item
        first, size = self._index(start), len(self._weights)
        trail, seen = [self._index(goal)], {self._index(goal)}
        if least(trail[0]) == np.inf:
            return None
        while (here := trail[-1]) != first:
            for move, jump in enumerate(self._jumps):
                before = here - jump
                fresh = 0 <= before < size and before not in seen
                if fresh and least(before) + weight(before, move) == least(here):
                    seen.add(before)
                    trail.append(before)
                    break
            else:
                trail.pop()
        axes = (axis.tolist() for axis in np.unravel_index(trail[::-1], self._shape))
        return cast(list[Node], list(zip(*axes, strict=True)))

    def _index(self, cell: Sequence[int]) -> int:
        index = 0
        for part, size in zip(cell, self._shape, strict=True):
            index = index * size + part
        return index
