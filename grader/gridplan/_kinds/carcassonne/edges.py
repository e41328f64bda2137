"""`carcassonne-edges-v1`: place one tile so that its touching sides score the most."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.rules import Rules, Task
from .shared.layout import ANY, ROTATIONS, Layout, Placement, read_layout, turned
from .shared.rubric import judge_move, refuse_optimum, values_of

KIND = "carcassonne-edges-v1"

TYPES = {
    "City Cap": "CFFF",
    "Road End": "FFRF",
    "Field": "FFFF",
    "City Edge": "CFFC",
    "City+Road": "CRFR",
    "City Opposite": "CFCF",
    "Road Straight": "FRFR",
    "Road Bend": "FFRR",
    "T-Junction": "FRRR",
    "City+Road Cap": "CFRF",
}
TERRAIN_POINTS = {"C": 2, "R": 1, "F": 0}
MATCH_POINTS = 1


class Puzzle(NamedTuple):
    layout: Layout
    hand: str
    """The edges of the tile in hand at rotation 0."""


@cache
def rotations_of(edges: str) -> tuple[int, ...]:
    """The rotations that differ."""
    return ROTATIONS[: len({turned(edges, rotation) for rotation in ROTATIONS})]


@cache
def points(needs: str) -> int:
    """What any tile that fits scores on a cell with these needs."""
    touching = needs.replace(ANY, "")
    connectivity = len(touching) - 1
    return sum(TERRAIN_POINTS[side] + MATCH_POINTS for side in touching) + connectivity


def scored_moves(puzzle: Puzzle) -> list[list[int]]:
    """Each legal row, column and rotation, with its score."""
    layout, hand = puzzle
    return [
        [row, column, rotation, points(layout.open[row, column])]
        for row, column, rotation in layout.placements(hand, rotations_of(hand))
    ]


def parse(spec: Any) -> Puzzle:
    layout, hand = read_layout(spec["placed"], TYPES), TYPES[spec["tile"]]
    if not any(layout.placements(hand, ROTATIONS)):
        raise TaskError(f"spec.tile is {spec['tile']}, which fits nowhere; choose another tile")
    return Puzzle(layout, hand)


def check(task: Task[Puzzle]) -> None:
    if task.optimum["moves"] != scored_moves(task.problem):
        refuse_optimum("its moves are not the legal moves with their scores")
    if task.optimum["best"] != max(values_of(task.optimum)):
        refuse_optimum("best is not the highest score")


def score_of(task: Task[Puzzle], placement: Placement, _answer: Mapping[str, Any]) -> int:
    (layout, hand), (row, column, rotation) = task.problem, placement
    layout.require_fit((row, column), turned(hand, rotation))
    return points(layout.open[row, column])


RULES = Rules(parse, partial(judge_move, "score", score_of), check)
