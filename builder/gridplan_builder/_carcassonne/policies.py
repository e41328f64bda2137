"""Ways to choose a move without weighing everything."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gridplan._kinds.carcassonne.edges import TERRAIN_POINTS, Puzzle, points
from gridplan._kinds.carcassonne.game import Position, majority
from gridplan._kinds.carcassonne.layout import ANY, Layout
from gridplan_builder._carcassonne.search import Move

P = TypeVar("P")
M = TypeVar("M")
Scored = list[list[int]]
"""Moves of the edges game: row, column, rotation and score."""
Policy = Callable[[P, M], int | tuple[int, int]]


def favourites(policy: Policy[P, M], problem: P, moves: Sequence[M]) -> list[M]:
    """The moves that a policy ranks highest."""
    ranks = [policy(problem, move) for move in moves]
    top = max(ranks)
    return [move for move, rank in zip(moves, ranks, strict=True) if rank == top]


def _neighbours(layout: Layout, row: int, column: int) -> int:
    return 4 - layout.open[row, column].count(ANY)


def most_neighbours(puzzle: Puzzle, moves: Scored) -> Scored:
    return favourites(lambda layout, move: _neighbours(layout, *move[:2]), puzzle.layout, moves)


def richest_side(puzzle: Puzzle, moves: Scored) -> Scored:
    """Against a city if possible, and else against a road."""

    def rank(layout: Layout, move: list[int]) -> int:
        return max(TERRAIN_POINTS.get(side, 0) for side in layout.open[move[0], move[1]])

    return favourites(rank, puzzle.layout, moves)


def richest_cell(puzzle: Puzzle, moves: Scored) -> Scored:
    """On an open cell that would score the most, turned to fit if the tile can."""
    most = max(map(points, puzzle.layout.open.values()))
    return [
        next((move for move in moves if move[:2] == [*cell]), [*cell, 0])
        for cell, needs in sorted(puzzle.layout.open.items())
        if points(needs) == most
    ]


def richest_claim(_position: Position, move: Move) -> int:
    """The points of the feature that gets the meeple; any meeple ranks above none."""
    return -1 if move.meeple is None else move.change.own[move.meeple].points


def points_now(position: Position, move: Move) -> int:
    scored = position.completions(move.change, move.meeple).items()
    return sum(feature.points for feature, owners in scored if position.to_move in majority(owners))


def snuggest(position: Position, move: Move) -> tuple[int, int]:
    """The most neighbours, and there the richest claim."""
    return _neighbours(position.board.layout, *move.change.cell), richest_claim(position, move)


def own_score(position: Position, move: Move) -> int:
    """Exact for the mover's own final score after one turn, and blind to the other players'."""
    scores, _ = position.outlook(move.change)
    return scores[position.to_move] + max(0, richest_claim(position, move))
