"""Batches of route boards as NumPy arrays. `maker` does the same for one board.

A batch of boards is an array `[row, board]` of 32-bit masks, with column 0 in the lowest bit.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan._kinds.route import KIND, MOVES
from gridplan_builder._sampling.strata import Sample, Seeds
from gridplan_builder._tasks.rows import fingerprints, new_row, share_of
from .views import wording

Array = NDArray[Any]
ONE = np.uint32(1)


class Boards(NamedTuple):
    seeds: Seeds
    free: Array
    start: Array
    """`[2, board]`: the row and the column."""
    goal: Array

    def select(self, chosen: Array) -> "Boards":
        return Boards(*(each[..., chosen] for each in self))


def random_words(seeds: Seeds, first: int, count: int) -> Array:
    """`[count, board]`: outputs `first` onward of SplitMix64, a counter-based generator."""
    counters = np.arange(first + 1, first + count + 1, dtype=np.uint64)[:, None]
    state = seeds + counters * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    return np.asarray(state ^ (state >> np.uint64(31)))


def random_below(word: Array, bound: Any) -> Array:
    """Integers from 0 up to `bound`, from the high half of random words."""
    scaled = (word >> np.uint64(32)) * np.asarray(bound, np.uint64) >> np.uint64(32)
    return np.asarray(scaled, np.intp)


def unpack(masks: Array, width: int) -> Array:
    """`[board, row, column]` of 0 and 1."""
    octets = np.ascontiguousarray(masks.T, "<u4").view(np.uint8)
    return np.unpackbits(octets, axis=1, bitorder="little").reshape(-1, len(masks), 32)[..., :width]


def frontiers(free: Array, origin: Array) -> Iterator[Array]:
    """The cells 1, 2, 3... moves from each board's origin, until no board has any."""
    front: Array = np.zeros_like(free)
    front[origin[0], np.arange(free.shape[1])] = ONE << origin[1].astype(np.uint32)
    unreached: Array = free & ~front
    while True:
        grown = front << ONE
        grown |= front >> ONE
        grown[1:] |= front[:-1]
        grown[:-1] |= front[1:]
        grown &= unreached
        if not grown.any():
            return
        unreached ^= grown
        yield (front := grown)


def shortest_routes(boards: Boards) -> Array:
    """For boards that have a route: the shortest that comes first in the order U, D, L, R."""
    size, count = boards.free.shape
    each = np.arange(count)
    row, column = boards.start[0], boards.start[1].astype(np.uint32)
    # Neighbours' distances to the goal differ by 1, so it is enough to keep them modulo 4.
    rings = np.zeros((4, size + 2, count), np.uint32)
    rings[0, boards.goal[0] + 1, each] = ONE << boards.goal[1].astype(np.uint32)
    lengths, spot, bit = np.zeros(count, np.intp), row * count + each, ONE << column
    for distance, front in enumerate(frontiers(boards.free, boards.goal), 1):
        rings[distance % 4, 1:-1] |= front
        lengths[(front.ravel()[spot] & bit) != 0] = distance
        if lengths.all():
            break
    letters = np.zeros((count, lengths.max()), np.uint8)
    flat, spot = rings.ravel(), spot + count
    for move in range(letters.shape[1]):
        ring = (lengths - move - 1) % 4 * rings[0].size
        looking = lengths > move
        for letter, (down, right) in MOVES.items():
            beside = bit if right == 0 else bit << ONE if right > 0 else bit >> ONE
            there = spot + down * count
            nearer = looking & ((flat.take(ring + there, mode="clip") & beside) != 0)
            letters[nearer, move] = ord(letter)
            spot, bit = np.where(nearer, there, spot), np.where(nearer, beside, bit)
            looking &= ~nearer
    return _strings(letters)


def rows_for(
    boards: Boards, routes: Array, tier: str, difficulty: int, max_moves: int, share: str
) -> Iterator[Sample]:
    """Rows for the square boards that fall in `share`."""
    size = len(boards.free)
    free = boards.free
    columns = np.bitwise_or.reduce(free)
    # A board with a solid wall along an edge is really a smaller board.
    full_size = (free[0] != 0) & (free[-1] != 0) & (columns & 1 != 0) & (columns >> size - 1 != 0)
    boards, routes = boards.select(full_size), routes[full_size]
    cells = unpack(boards.free, size) * np.uint8(ord(".") - ord("#")) + np.uint8(ord("#"))
    each = np.arange(len(cells))
    for end in (boards.start, boards.goal):
        cells[each, end[0], end[1]] = ord("S")
    marks = fingerprints(KIND, _canonical_forms(cells))
    kept = np.flatnonzero([share_of(mark) == share for mark in marks])
    cells[each, boards.goal[0], boards.goal[1]] = ord("G")
    before, after = wording(size, size, max_moves)
    closing = f'"],"max_moves":{max_moves}}}'
    drawn = _lines(cells[kept]).tolist(), boards.seeds[kept].tolist(), routes[kept].tolist()
    for index, text, seed, route in zip(kept.tolist(), *drawn, strict=True):
        board = text.decode()
        spec = '{"board":["' + board.replace("\n", '","') + closing
        prompt, optimum = f"{before}{board}{after}", str(len(route))
        row = new_row(KIND, tier, difficulty, seed, prompt, spec, optimum, route.decode())
        yield marks[index], row


def _canonical_forms(cells: Array) -> list[bytes]:
    least = _lines(cells)
    for grid in (cells, cells.transpose(0, 2, 1)):
        for turned in (grid, grid[:, ::-1], grid[:, :, ::-1], grid[:, ::-1, ::-1]):
            if turned is not cells:
                form = _lines(turned)
                least = np.where(form < least, form, least)
    return list(least.tolist())


def _lines(cells: Array) -> Array:
    """Each board as one string, with newlines between its rows."""
    count, height, width = cells.shape
    text = np.full((count, height, width + 1), ord("\n"), np.uint8)
    text[:, :, :width] = cells
    text[:, -1, -1] = 0
    return _strings(text.reshape(count, height * (width + 1)))


def _strings(octets: Array) -> Array:
    """A byte string for each row, which ends where its zeros begin."""
    return octets.view(f"S{octets.shape[1]}")[:, 0]
