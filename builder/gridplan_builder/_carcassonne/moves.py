"""Answers as text, and the baselines that need only a task's list of moves."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from random import Random
from typing import Any

from gridplan._grading import Row, read_task
from gridplan._kinds.carcassonne.layout import ROTATIONS, Layout, Placement
from gridplan._kinds.carcassonne.rubric import values_of
from gridplan._rules import Task
from gridplan_builder._makers import Survey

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
    """A placement in each rotation that gives the same tile, of which `distinct` differ."""
    row, column, rotation = placement
    return [(row, column, same) for same in range(rotation, 360, 90 * len(distinct))]


def surveys(successes: Callable[[Task[Any]], Iterable[Hashable]]) -> dict[str, Survey]:
    """`successes` gives every answer that solves a task, in every spelling of its move."""

    def random_legal_move(rows: Sequence[Row], _train: Sequence[Row]) -> list[float]:
        return [chance(json.loads(row["optimum"])) for row in rows]

    def best_fixed_answer(rows: Sequence[Row], _train: Sequence[Row]) -> list[float]:
        """The one answer that solves the most of these very tasks."""
        solving = [list(successes(read_task(row))) for row in rows]
        commonest = Counter(answer for each in solving for answer in each).most_common(1)
        return [float(commonest[0][0] in each) for each in solving]

    return {"random legal move": random_legal_move, "best fixed answer": best_fixed_answer}
