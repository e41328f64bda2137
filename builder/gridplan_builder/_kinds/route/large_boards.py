"""The tiers of `route-large`. The start is put at a chosen distance from a random goal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gridplan._kinds.route import KIND
from gridplan_builder._kinds.route.bulk import (
    Array,
    Boards,
    below,
    finish,
    shortest_routes,
    unpack,
    waves,
    words,
)
from gridplan_builder._kinds.route.layouts import FIRST_WORD, maze, rooms, scattered
from gridplan_builder._sampling.strata import Sample, Seeds, Stratum

SIZES = (9, 15, 21, 31)
LAYOUTS = {"scattered": scattered, "rooms": rooms, "maze": maze}
# Shortest lengths, in tenths of the board's side: difficulty 1 runs from the first to the second.
LENGTHS = (8, 11, 14, 17, 20, 25)
# Room for a slip, but too little to find the goal by following a wall round the board.
MOVES_A_SIDE = 3


@dataclass(frozen=True)
class LargeBoards:
    size: int
    layout: Callable[[Seeds, int], Array]
    batch: int = 2048

    def sample(self, stratum: Stratum, tier: str, seeds: Seeds, share: str) -> Iterator[Sample]:
        size, difficulty = self.size, stratum.difficulty
        for_goal, for_length, for_start = words(seeds, 0, FIRST_WORD)
        free = self.layout(seeds, size)
        goal = _pick(unpack(free, size), for_goal)
        least, most = (size * tenths // 10 for tenths in LENGTHS[difficulty - 1 : difficulty + 1])
        length = least + below(for_length, most - least)
        ring = np.zeros_like(free)
        for distance, front in enumerate(islice(waves(free, goal), most - 1), 1):
            if distance >= least:
                np.copyto(ring, front, where=length == distance)
        kept = np.flatnonzero(ring.any(axis=0))
        if not len(kept):
            return iter(())
        down, across = (abs(np.arange(size) - end[kept, None]).astype(np.int8) for end in goal)
        # At least a quarter of the route is spent going the wrong way and coming back.
        near = down[:, :, None] + across[:, None, :] <= (length[kept] * 3 // 4)[:, None, None]
        starts = unpack(ring[:, kept], size) & near
        possible = starts.any(axis=(1, 2))
        kept = kept[possible]
        start = _pick(starts[possible], for_start[kept])
        boards = Boards(seeds[kept], free[:, kept], start, goal[:, kept])
        if not len(kept):
            return iter(())
        return finish(boards, shortest_routes(boards), tier, difficulty, MOVES_A_SIDE * size, share)


def _pick(cells: Array, word: Array) -> Array:
    """The row and column of a random marked cell on each board."""
    each = np.arange(len(cells))
    by_row = cells.sum(axis=2, dtype=np.int16).cumsum(axis=1)
    rank = below(word, by_row[:, -1])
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
