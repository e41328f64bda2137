"""The tiers of `route-large`. The start is put at a chosen distance from a random goal.

Each layout gives the free cells of a batch of boards, in the form that `bulk` describes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from gridplan._kinds.route import KIND
from gridplan_builder._sampling.strata import Sample, Seeds, Stratum
from . import bulk
from .bulk import Array, Boards

FIRST_WORD = 3
"""The random words before this one place the start and the goal."""

LOOPS_IN_256 = {"maze": 20, "rooms": 32}


def scattered(seeds: Seeds, size: int) -> Array:
    """Each cell is a wall with chance 11 in 32."""
    drawn = bulk.random_words(seeds, FIRST_WORD, 3 * size).reshape(3, size, -1)
    (a, b, c), (d, e, _) = drawn.astype(np.uint32), (drawn >> np.uint64(32)).astype(np.uint32)
    return np.asarray(~(a & (b | (c & (d | e)))) & np.uint32(2**size - 1))


def maze(seeds: Seeds, size: int) -> Array:
    """Corridors one cell wide: a random spanning tree, and a few more openings that make loops."""
    side = (size + 1) // 2
    lines = np.broadcast_to(np.arange(-1, size + 1, 2)[:, None], (side + 1, len(seeds)))
    return _chambers(seeds, size, lines, lines, LOOPS_IN_256["maze"])


def rooms(seeds: Seeds, size: int) -> Array:
    """Rooms of uneven sizes, joined by doors one cell wide."""
    side = max(3, (size + 1) // 5)
    even = (np.arange(side + 1) * (size + 1) // side - 1)[:, None]
    drawn = bulk.random_words(seeds, FIRST_WORD + 2 * size * size, 2 * (side + 1))
    drawn = drawn.reshape(2, side + 1, -1)
    shifts = bulk.random_below(drawn, 3) - 1 if size > 9 else bulk.random_below(drawn, 2)
    shifts[:, [0, -1]] = 0
    return _chambers(seeds, size, even + shifts[0], even + shifts[1], LOOPS_IN_256["rooms"])


def _chambers(seeds: Seeds, size: int, rows: Array, columns: Array, loops: int) -> Array:
    """Walls along the given rows and columns (`[line, board]`, the edges included), with doors."""
    side, each = len(rows) - 1, np.arange(len(seeds))
    first, second = _neighbours(side)
    drawn = bulk.random_words(seeds, FIRST_WORD, len(first))
    is_open = _spanning_tree(side, drawn) | (drawn & np.uint64(255) < loops)
    walls = np.bitwise_or.reduce(bulk.ONE << columns[1:-1].astype(np.uint32))
    free = np.tile(~walls & np.uint32(2**size - 1), (size, 1))
    free[rows[1:-1], each] = 0
    for wall, (one, other) in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
        row, column = divmod(one, side)
        place = drawn[wall] << np.uint64(32)
        if other == one + 1:
            at = _between(rows[row], rows[row + 1], place), columns[column + 1]
        else:
            at = rows[row + 1], _between(columns[column], columns[column + 1], place)
        free[at[0], each] |= is_open[wall].astype(np.uint32) << at[1].astype(np.uint32)
    return free


def _between(low: Array, high: Array, word: Array) -> Array:
    return np.asarray(low + 1 + bulk.random_below(word, high - low - 1))


@cache
def _neighbours(side: int) -> tuple[Array, Array]:
    """The two chambers on either side of each wall."""
    chamber = np.arange(side * side).reshape(side, side)
    pairs = (chamber[:, :-1], chamber[:-1]), (chamber[:, 1:], chamber[1:])
    first, second = (np.concatenate([part.ravel() for part in pair]) for pair in pairs)
    return first, second


def _spanning_tree(side: int, drawn: Array) -> Array:
    """`[wall, board]`: Kruskal's algorithm, taking each board's walls in its own random order."""
    first, second = _neighbours(side)
    count = drawn.shape[1]
    each = np.arange(count)
    # The wall's number in the low bits makes the keys distinct, so any sort gives one order.
    keys = (drawn >> np.uint64(41) << np.uint64(9)).astype(np.uint32).T
    order = np.sort(keys | np.arange(len(first), dtype=np.uint32), axis=1).T & 511
    part = np.repeat(np.arange(side * side, dtype=np.uint8)[:, None], count, axis=1)
    is_open = np.zeros(drawn.shape, bool)
    for wall in order:
        one, other = part[first[wall], each], part[second[wall], each]
        is_open[wall, each] = one != other
        part += (part == other).view(np.uint8) * (one - other)
    return is_open


SIZES = (9, 15, 21, 31)
LAYOUTS = {"scattered": scattered, "rooms": rooms, "maze": maze}
# Shortest lengths, in tenths of the board's side: difficulty 1 runs from the first to the second.
LENGTHS = (8, 11, 14, 17, 20, 25)
# The move limit allows a few wasted moves, but not following a wall around the board.
MOVES_PER_SIDE = 3


@dataclass(frozen=True)
class LargeBoards:
    size: int
    layout: Callable[[Seeds, int], Array]
    batch: int = 2048

    def sample(self, stratum: Stratum, tier: str, seeds: Seeds, share: str) -> Iterator[Sample]:
        size, difficulty = self.size, stratum.difficulty
        for_goal, for_length, for_start = bulk.random_words(seeds, 0, FIRST_WORD)
        free = self.layout(seeds, size)
        goal = _pick(bulk.unpack(free, size), for_goal)
        least, most = (size * tenths // 10 for tenths in LENGTHS[difficulty - 1 : difficulty + 1])
        length = least + bulk.random_below(for_length, most - least)
        ring = np.zeros_like(free)
        for distance, front in enumerate(islice(bulk.frontiers(free, goal), most - 1), 1):
            if distance >= least:
                np.copyto(ring, front, where=length == distance)
        kept = np.flatnonzero(ring.any(axis=0))
        down, across = (abs(np.arange(size) - end[kept, None]).astype(np.int8) for end in goal)
        # At least a quarter of the route is a detour.
        near = down[:, :, None] + across[:, None, :] <= (length[kept] * 3 // 4)[:, None, None]
        starts = bulk.unpack(ring[:, kept], size) & near
        possible = starts.any(axis=(1, 2))
        kept = kept[possible]
        if not len(kept):
            return iter(())
        start = _pick(starts[possible], for_start[kept])
        boards = Boards(seeds[kept], free[:, kept], start, goal[:, kept])
        routes = bulk.shortest_routes(boards)
        return bulk.rows_for(boards, routes, tier, difficulty, MOVES_PER_SIDE * size, share)


def _pick(cells: Array, word: Array) -> Array:
    """The row and column of a random marked cell on each board."""
    each = np.arange(len(cells))
    by_row = cells.sum(axis=2, dtype=np.int16).cumsum(axis=1)
    rank = bulk.random_below(word, by_row[:, -1])
    row = (by_row <= rank[:, None]).sum(axis=1)
    along = cells[each, row].cumsum(axis=1, dtype=np.int16)
    rank -= by_row[each, row] - along[:, -1]
    return np.stack([row, (along <= rank[:, None]).sum(axis=1)])


LARGE_TIERS = {
    f"{size}x{size}": [
        Stratum(KIND, difficulty, LargeBoards(size, layout), label=name)
        for difficulty in range(1, 6)
        for name, layout in LAYOUTS.items()
    ]
    for size in SIZES
}
