"""Sampling `edges` boards on which the shortcuts mostly fail."""

from functools import cache
from random import Random
from typing import Any, NamedTuple

from gridplan._answers import Cell
from gridplan._kinds.carcassonne.edges import TYPES, Puzzle, rotations_of, scored_moves
from gridplan._kinds.carcassonne.layout import ANY, STEPS, Layout, fitting, turned
from gridplan_builder._carcassonne.edges import SHORTCUTS
from gridplan_builder._carcassonne.moves import chance
from gridplan_builder._makers import Solution

MOST_CHANCE = 0.25
# Six tiles seldom leave more than two corners that one tile fits, so a shortcut that picks among
# its tied cells at random cannot be held much lower.
MOST_SHORTCUT_RATE = 1 / 2


class Level(NamedTuple):
    tiles: tuple[int, ...]
    fewest_moves: int


LEVELS = {
    # Boards of three or four tiles alone would run out in a large build.
    1: Level((3, 3, 4, 4, 5), 4),
    2: Level((5,), 4),
    3: Level((6,), 4),
    4: Level((6,), 14),
    5: Level((6,), 19),
}


def propose(spared: str, seed: int, difficulty: int) -> Any:
    """`spared` names a shortcut that may succeed."""
    rng, level = Random(seed), LEVELS[difficulty]
    placed, layout = [], Layout({}, {(0, 0): ANY * 4})
    for cell in _outline(rng, rng.choice(level.tiles)):
        if not (fits := _fits(layout.open[cell])):
            return None
        name, rotation = rng.choice(fits)
        placed.append([name, *cell, rotation])
        layout = layout.adding(cell, turned(TYPES[name], rotation))
    for name in rng.sample(list(TYPES), len(TYPES)):
        if _is_hard(Puzzle(layout, TYPES[name]), spared, level):
            return {"placed": sorted(placed, key=lambda each: each[1:]), "tile": name}
    return None


def accept(_puzzle: Puzzle, solution: Solution) -> bool:
    return chance(solution.optimum) <= MOST_CHANCE


def _outline(rng: Random, size: int) -> list[Cell]:
    """Cells in laying order that leave enough corners to choose between: up to three."""
    while True:
        cells, around = [(0, 0)], list(STEPS)
        while len(cells) < size:
            row, column = cell = rng.choice(around)
            cells.append(cell)
            around += [(row + down, column + right) for down, right in STEPS]
            around = [each for each in around if each not in cells]
        if len(around) - len(set(around)) >= min(3, size - 2):
            return cells


@cache
def _fits(needs: str) -> list[tuple[str, int]]:
    return [
        (name, rotation)
        for name, edges in TYPES.items()
        for rotation in fitting(edges, rotations_of(edges), needs)
    ]


def _is_hard(puzzle: Puzzle, spared: str, level: Level) -> bool:
    if len(moves := scored_moves(puzzle)) < level.fewest_moves:
        return False
    best = max(move[3] for move in moves)
    winning = {(row, column) for row, column, _, score in moves if score == best}
    for name, choose in SHORTCUTS.items():
        # The score depends on the cell alone, so rotations do not count as further choices.
        cells = {(move[0], move[1]) for move in choose(puzzle, moves)}
        if name != spared and len(cells & winning) / len(cells) > MOST_SHORTCUT_RATE:
            return False
    return True
