"""`carcassonne-edges-v1`: its solver, prompt, picture, baselines and sampler."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from random import Random
from typing import Any, NamedTuple

from gridplan._data.views import IMAGE, TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.json_text import loads
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.edges import (
    KIND,
    MATCH_POINTS,
    TERRAIN_POINTS,
    TYPES,
    Puzzle,
    points,
    rotations_of,
    scored_moves,
)
from gridplan._kinds.carcassonne.shared.layout import (
    ANY,
    ROTATIONS,
    STEPS,
    Layout,
    Placement,
    fitting,
    turned,
)
from gridplan_builder._drawing.scene import OPTIMAL, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, ReasoningTrace, Solution, Views
from gridplan_builder._tasks.worked import cell_name
from .shared import text
from .shared.canonical import least_image, moved_edges
from .shared.picture import Shown, board_scene, edges_face, shown_reply

MAX_TILES_BY_DIFFICULTY = (4, 5, 8, 16)

NAMES = {turned(edges, turn): name for name, edges in TYPES.items() for turn in ROTATIONS}
_EDGE_SCORING = (
    "Each touching side scores 2 for city, 1 for road or 0 for field, and 1 more for the match. "
    "Add 1 for each neighbouring tile after the first; diagonal tiles are not neighbours."
)
Scored = list[list[int]]
"""Moves of the edges game: row, column, rotation and score."""


def solve(puzzle: Puzzle) -> Solution:
    scored = scored_moves(puzzle)
    *placement, best = max(scored, key=lambda move: move[3])
    return Solution({"best": best, "moves": scored}, text.submission(placement, score=best))


def prompt(puzzle: Puzzle, view: str = TEXT) -> str:
    layout, hand = puzzle
    tiles = {cell: f"{edges} {NAMES[edges]}" for cell, edges in layout.edges.items()}
    held = 'the one captioned "hand"' if view == IMAGE else f"{hand} {NAMES[hand]}"
    return "\n\n".join(
        (
            "Place one tile in a simplified game of Carcassonne, for the highest score.",
            text.PLACING,
            _EDGE_SCORING,
            text.board_text(layout, tiles, view),
            f"Your tile at rotation 0: {held}",
            f"{text.EXPLAIN}\n"
            '<answer>{"row": ROW, "col": COL, "rotation": DEGREES, "score": POINTS}</answer>\n'
            '"score", the points that you expect, is optional. Any of several equally good moves '
            "is right.",
        )
    )


def canonical(puzzle: Puzzle) -> str:
    """Each of the ten tiles is its own mirror image."""
    board, _ = least_image(puzzle.layout.edges, moved_edges)
    return repr((board, min(turned(puzzle.hand, rotation) for rotation in ROTATIONS)))


def _scene(puzzle: Puzzle, moves: Sequence[Shown] = (), notes: Sequence[str] = ()) -> Scene:
    board = {cell: edges_face(edges) for cell, edges in puzzle.layout.edges.items()}
    tray = [Shown("hand", edges_face(puzzle.hand)), *moves]
    return board_scene(puzzle.layout, board, tray, list(notes))


def picture(task: Task[Puzzle], attempt: Attempt | None) -> Scene:
    hand = task.problem.hand
    row, column, rotation, best = max(task.optimum["moves"], key=lambda move: move[3])
    moves = [
        Shown("best", edges_face(turned(hand, rotation)), (row, column), OPTIMAL),
        *shown_reply(attempt, lambda turn, _: edges_face(turned(hand, turn))),
    ]
    notes = [f"Best: row {row}, column {column}, rotation {rotation}, for a score of {best}."]
    return _scene(task.problem, moves, notes)


# Filters and baselines.


def most_neighbours(puzzle: Puzzle, moves: Scored) -> Scored:
    return text.favourites(moves, lambda move: text.neighbours(puzzle.layout, *move[:2]))


def richest_side(puzzle: Puzzle, moves: Scored) -> Scored:
    """The moves that touch a city if there are any, and otherwise those that touch a road."""

    def rank(move: list[int]) -> int:
        return max(TERRAIN_POINTS.get(side, 0) for side in puzzle.layout.open[move[0], move[1]])

    return text.favourites(moves, rank)


def richest_cell(puzzle: Puzzle, moves: Scored) -> Scored:
    """On an open cell that would score the most, turned to fit if the tile can."""
    most = max(map(points, puzzle.layout.open.values()))
    return [
        next((move for move in moves if move[:2] == [*cell]), [*cell, 0])
        for cell, needs in sorted(puzzle.layout.open.items())
        if points(needs) == most
    ]


FILTERS = {
    "most neighbours": most_neighbours,
    "richest single side": richest_side,
    "richest open cell": richest_cell,
}


def answer_by(choose: Callable[[Puzzle, Scored], Scored], puzzle: Puzzle) -> str:
    return text.submission(choose(puzzle, scored_moves(puzzle))[0][:3])


def guess(puzzle: Puzzle, rng: Random) -> str:
    return text.submission(text.anywhere(puzzle.layout, rng))


def successes(task: Task[Puzzle]) -> Iterator[Placement]:
    for *placement, score in task.optimum["moves"]:
        if score == task.optimum["best"]:
            yield from text.spellings(placement, rotations_of(task.problem.hand))


def reasoning_trace(task: Task[Puzzle]) -> ReasoningTrace:
    yield (
        "For each cell and rotation where the tile fits, I add the points for terrain, for "
        "matching sides and for further neighbours."
    )
    for row, column, rotation, score in task.optimum["moves"]:
        sides = task.problem.layout.open[row, column].replace(ANY, "")
        terrain = sum(TERRAIN_POINTS[side] for side in sides)
        terms = f"{terrain}+{MATCH_POINTS * len(sides)}+{len(sides) - 1}"
        cell = cell_name((row, column))
        yield f"{cell} at {rotation} matches {', '.join(sides)}: {terms}={score}"
    best = loads(task.answer)
    cell = cell_name((best["row"], best["col"]))
    yield f"The most is {task.optimum['best']}, on {cell} at {best['rotation']}."
    return task.answer


MAKER = Maker(
    solve=solve,
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda it, _: 1 + bisect_left(MAX_TILES_BY_DIFFICULTY, len(it.layout.edges)),
    baselines={name: partial(answer_by, choose) for name, choose in FILTERS.items()},
    guess=guess,
    picture=picture,
    views=Views(prompt, lambda puzzle: [_scene(puzzle)], lambda puzzle: len(puzzle.layout.edges)),
    split_baselines=text.split_baselines(successes),
    essay=text.ESSAY,
)


# The sampler.


MAX_CHANCE = 0.25
# Six tiles seldom leave more than two corners that one tile fits, so a filter that picks among
# its tied cells at random cannot be held much lower.
MAX_FILTER_RATE = 1 / 2


class BoardSize(NamedTuple):
    tiles: tuple[int, ...]
    fewest_moves: int


LEVELS = {
    # Boards of three or four tiles alone would run out in a large build.
    1: BoardSize((3, 3, 4, 4, 5), 4),
    2: BoardSize((5,), 4),
    3: BoardSize((6,), 4),
    4: BoardSize((6,), 14),
    5: BoardSize((6,), 19),
}


def propose(exempt: str, seed: int, difficulty: int) -> Any:
    """`exempt` names a filter that may succeed."""
    rng = Random(seed)
    level = LEVELS[difficulty]
    placed = []
    layout = Layout({}, {(0, 0): ANY * 4})
    for cell in _outline(rng, rng.choice(level.tiles)):
        if not (fits := _fits(layout.open[cell])):
            return None
        name, rotation = rng.choice(fits)
        placed.append([name, *cell, rotation])
        layout = layout.adding(cell, turned(TYPES[name], rotation))
    for name in rng.sample(list(TYPES), len(TYPES)):
        if _is_hard(Puzzle(layout, TYPES[name]), exempt, level):
            return {"placed": sorted(placed, key=lambda each: each[1:]), "tile": name}
    return None


def accept(_puzzle: Puzzle, solution: Solution) -> bool:
    return text.chance(solution.optimum) <= MAX_CHANCE


def _outline(rng: Random, size: int) -> list[Cell]:
    """A board's cells in the order of placement. Its inner corners give the solver a choice."""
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


def _is_hard(puzzle: Puzzle, exempt: str, level: BoardSize) -> bool:
    if len(moves := scored_moves(puzzle)) < level.fewest_moves:
        return False
    best = max(move[3] for move in moves)
    winning = {(row, column) for row, column, _, score in moves if score == best}
    for name, choose in FILTERS.items():
        # The score depends on the cell alone, so rotations do not count as further choices.
        cells = {(move[0], move[1]) for move in choose(puzzle, moves)}
        if name != exempt and len(cells & winning) / len(cells) > MAX_FILTER_RATE:
            return False
    return True


# Four tiles hardly ever defeat all three filters at once, so the easiest tasks exempt one.
_EXEMPT_FILTERS = ("richest single side", "richest open cell")


def _stratum(difficulty: int, exempt: str = "") -> Stratum:
    sampler = RejectionSampler(partial(propose, exempt), accept, batch=256)
    return Stratum(KIND, difficulty, sampler, 1 if exempt else len(_EXEMPT_FILTERS), exempt)


STRATA = [*(_stratum(1, exempt) for exempt in _EXEMPT_FILTERS), *map(_stratum, DIFFICULTIES[1:])]
