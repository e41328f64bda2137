"""Answers as text, and what the two kinds' baselines share."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from random import Random
from typing import Any, TypeVar

from gridplan._grading.grading import Row, read_task
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.shared.layout import ANY, ROTATIONS, Layout, Placement
from gridplan._kinds.carcassonne.shared.rubric import values_of
from gridplan_builder._tasks.maker import SplitBaseline

ESSAY = (
    "I checked terrain matching on every side: city meets city, road meets road and field meets "
    "field. I tried each rotation, 90 degrees clockwise at a time. My strategy is to maximise the "
    "score and block the opponent, so this is the best of the alternatives."
)


def submission(placement: Iterable[object], **more: object) -> str:
    return json.dumps(dict(zip(("row", "col", "rotation"), placement, strict=True)) | more)


def chance(optimum: Any) -> float:
    """The share of legal moves that are best."""
    values = values_of(optimum)
    return values.count(optimum["best"]) / len(values)


def anywhere(layout: Layout, rng: Random) -> Placement:
    """An open cell and a rotation, whether or not the tile fits there."""
    return *rng.choice(sorted(layout.open)), rng.choice(ROTATIONS)


def spellings(placement: Sequence[int], distinct: Sequence[int]) -> list[Placement]:
    """The placement at every equivalent rotation. `distinct` lists the rotations that differ."""
    row, column, rotation = placement
    return [(row, column, same) for same in range(rotation, 360, 90 * len(distinct))]


def split_baselines(
    successes: Callable[[Task[Any]], Iterable[Hashable]],
) -> dict[str, SplitBaseline]:
    """`successes` gives every answer that solves a task, in every spelling of its move."""

    def random_legal_move(rows: Sequence[Row], _train: Sequence[Row]) -> list[float]:
        return [chance(json.loads(row["optimum"])) for row in rows]

    def best_fixed_answer(rows: Sequence[Row], _train: Sequence[Row]) -> list[float]:
        """The one answer that solves the most of these tasks."""
        solving = [list(successes(read_task(row))) for row in rows]
        commonest = Counter(answer for each in solving for answer in each).most_common(1)
        return [float(commonest[0][0] in each) for each in solving]

    return {"random legal move": random_legal_move, "best fixed answer": best_fixed_answer}


P = TypeVar("P")
M = TypeVar("M")
Policy = Callable[[P, M], int | tuple[int, int]]


def favourites(policy: Policy[P, M], problem: P, moves: Sequence[M]) -> list[M]:
    """The moves that a policy ranks highest."""
    ranks = [policy(problem, move) for move in moves]
    top = max(ranks)
    return [move for move, rank in zip(moves, ranks, strict=True) if rank == top]


def neighbours(layout: Layout, row: int, column: int) -> int:
    return 4 - layout.open[row, column].count(ANY)
