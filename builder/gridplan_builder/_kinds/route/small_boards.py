"""The 5x5 tiers. A candidate is a route with random walls around it, screened in bulk.

Starting from the route makes long routes as cheap to find as short ones. A board is kept only if
that route is its reference answer, so boards with many routes are no likelier than others.

A board is one 32-bit word here. A row has six bits, and the last is always a wall.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from gridplan._data.splits import TRAIN
from gridplan._kinds.route import KIND, steps
from gridplan_builder._sampling.strata import Sample, Seeds, Stratum
from .bulk import ONE, Array, Boards, random_below, random_words, rows_for
from .maker import difficulty_of

SIZE, STRIDE, MAX_MOVES = 5, 6, 24
CELLS = [row * STRIDE + column for row in range(SIZE) for column in range(SIZE)]
BOARD = sum(1 << cell for cell in CELLS)


def neighbours_of(cells: Array) -> Array:
    return np.asarray(cells << ONE | cells >> ONE | cells << STRIDE | cells >> STRIDE)


def manhattan(one: Array, other: Array) -> Array:
    return np.asarray(abs(one // STRIDE - other // STRIDE) + abs(one % STRIDE - other % STRIDE))


class RouteArrays(NamedTuple):
    cells: Array
    start: Array
    goal: Array
    letters: Array


@cache
def routes(length: int) -> RouteArrays:
    """Every route of this length that never touches itself, as a shortest route cannot."""
    if length == 0:
        cells = np.array(CELLS)
        return RouteArrays(ONE << cells.astype(np.uint32), cells, cells, np.zeros(len(cells), "S1"))
    masks, starts, ends, letters = routes(length - 1)
    last = ONE << ends.astype(np.uint32)
    onward = neighbours_of(last) & BOARD & ~neighbours_of(masks ^ last) & ~masks
    which, cell = np.nonzero(onward[:, None] >> np.arange(32, dtype=np.uint32) & ONE)
    letter = np.zeros(len(cell), "S1")
    for move, offset in steps(STRIDE).items():
        letter[cell - ends[which] == offset] = move
    return RouteArrays(
        masks[which] | ONE << cell.astype(np.uint32), starts[which], cell, letters[which] + letter
    )


def first_route(free: Array, start: Array, goal: Array, length: int) -> Array:
    """The cells of the reference answer, on boards whose shortest route has this length."""
    within = [ONE << goal.astype(np.uint32)]
    for _ in range(length - 1):
        within.append(within[-1] | neighbours_of(within[-1]) & free)
    cells = here = ONE << start.astype(np.uint32)
    for closer in reversed(within):
        vertical = (here >> STRIDE | here << STRIDE) & closer
        options = np.where(vertical != 0, vertical, neighbours_of(here) & closer)
        here = options & -options
        cells = cells | here
    return cells


@cache
def _nearer() -> Array:
    """`[32 * goal + cell]`: the cell's neighbours that are nearer to the goal."""
    index = np.arange(32)
    distance = manhattan(index[:, None], index[None, :])
    closer = (distance[:, None, :] < distance[:, :, None]) & (distance[None] == 1)
    return np.asarray((closer * (1 << index)).sum(axis=2).ravel() & BOARD, np.uint32)


def greedy_can_solve(free: Array, start: Array, goal: Array) -> Array:
    """Whether the greedy walker reaches the goal under any tie-breaking."""
    solved = np.zeros(len(free), bool)
    board, cell = np.arange(len(free)), start
    here = ONE << start.astype(np.uint32)
    unvisited, nearer = free ^ here, _nearer()
    while len(board):
        target = goal[board]
        solved[board[cell == target]] = True
        toward = nearer[32 * target + cell] & unvisited
        options = np.where(toward != 0, toward, neighbours_of(here) & unvisited)
        walkers, taken = [], []
        live = np.flatnonzero((options != 0) & ~solved[board])
        options = options[live]
        while len(live):
            step = options & -options
            walkers.append(live)
            taken.append(step)
            more = np.flatnonzero(options != step)
            live, options = live[more], (options ^ step)[more]
        if not walkers:
            break
        parent, here = np.concatenate(walkers), np.concatenate(taken)
        board, unvisited = board[parent], unvisited[parent] ^ here
        cell = np.bitwise_count(here - ONE)
    return solved


@cache
def _routes_for(tier: str, length: int) -> tuple[RouteArrays, Array]:
    """The tier's routes, and which of them are kept out of `train`.

    Likely routes recur, so one in four is set aside: no answer of `dev` or `test` is also the
    answer of a train task with the same start.
    """
    masks, starts, goals, _ = routes(length)
    fitting = (manhattan(starts, goals) == length) == (tier == "direct")
    names = (masks.astype(np.int64) * 32 + starts).astype(np.uint64)
    not_for_train = random_below(random_words(names, 0, 1)[0], 4) == 0
    return RouteArrays(*(each[fitting] for each in routes(length))), not_for_train[fitting]


@dataclass(frozen=True)
class SmallBoards:
    length: int
    batch: int = 2**17

    def sample(self, stratum: Stratum, tier: str, seeds: Seeds, share: str) -> Iterator[Sample]:
        (masks, starts, goals, letters), not_for_train = _routes_for(tier, self.length)
        (word,) = random_words(seeds, 0, 1)
        route = random_below(word, len(masks))
        usable = np.flatnonzero(not_for_train[route] != (share == TRAIN))
        seeds, route = seeds[usable], route[usable]
        free = (word[usable].astype(np.uint32) | masks[route]) & BOARD
        start, goal = starts[route], goals[route]
        reached = ONE << start.astype(np.uint32)
        for _ in range(self.length - 2):
            reached |= neighbours_of(reached) & free
        kept = np.flatnonzero(reached >> goal.astype(np.uint32) & ONE == 0)
        kept = kept[
            first_route(free[kept], start[kept], goal[kept], self.length) == masks[route[kept]]
        ]
        if tier != "direct":
            kept = kept[greedy_can_solve(free[kept], start[kept], goal[kept]) != (tier == "trap")]
        rows = free[kept] >> np.arange(0, SIZE * STRIDE, STRIDE, dtype=np.uint32)[:, None] & 31
        ends = (np.stack(np.divmod(end[kept], STRIDE)) for end in (start, goal))
        boards = Boards(seeds[kept], rows, *ends)
        return rows_for(boards, letters[route[kept]], tier, stratum.difficulty, MAX_MOVES, share)


def _strata(weights: dict[int, int]) -> list[Stratum]:
    return [
        Stratum(KIND, difficulty_of(length), SmallBoards(length), weight, f"{length} moves")
        for length, weight in weights.items()
    ]


SMALL_TIERS = {
    "direct": _strata({3: 1, 4: 2, 5: 2, 6: 1, 7: 1, 8: 1}),
    "detour": _strata({4: 1, 5: 1, 6: 2, 7: 3, 8: 4, 9: 4, 10: 3, 11: 1, 12: 1}),
    "trap": _strata({5: 1, 6: 1, 7: 3, 8: 4, 9: 6, 10: 6, 11: 6, 12: 4, 13: 3, 14: 2}),
}
