"""What the makers of path kinds share: answers, difficulties and cheap walks."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from random import Random

from gridplan import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.json_text import dumps, loads, whole
from gridplan._grading.rules import P
from gridplan._kinds.geo.shared.grid import Grid
from gridplan_builder._kinds.geo.shared.grid_search import towards
from gridplan_builder._sampling.filters import defeats
from gridplan_builder._tasks.maker import Policy, Solution
from gridplan_builder._tasks.search import S, greedy_walk

MOVES_BY_DIFFICULTY = (8, 12, 18, 26)
LONGEST_GUESS = 1000
# An answer with more cells could be too long for the grader to read.
MAX_CELLS = 200_000


def refuse_past_limit(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TaskError(
            f"spec needs an answer of {cells:,} cells, and the limit is {MAX_CELLS:,}; "
            "bring the start and the goal closer"
        )


def path_solution(path: Sequence[Sequence[int]], total: float, claim: str = "cost") -> Solution:
    refuse_past_limit(len(path))
    optimum = whole(round(float(total), 7))
    return Solution(optimum, dumps({"path": path, claim: optimum}))


def path_submission(path: Sequence[Sequence[int]] | None, start: Sequence[int]) -> str:
    """A cheap policy's path. One that finds none stays at the start; it has proved nothing."""
    return dumps({"path": path or [start]})


def difficulty_by_moves(_: object, best: Solution) -> int:
    return 1 + bisect_left(MOVES_BY_DIFFICULTY, len(loads(best.answer)["path"] or ()) - 1)


def squared_distance(goal: Sequence[int]) -> Callable[[Sequence[int]], int]:
    """How near a place is to the goal, in whole numbers so that ties are exact."""
    return lambda at: round(math.dist(at, goal) ** 2)


def head_for_goal(grid: Grid, start: Cell, goal: Cell) -> list[Cell]:
    return greedy_walk(start, goal, grid.steps, squared_distance(goal))


def wander(start: S, goal: S, options: Callable[[S], Sequence[S]], rng: Random) -> list[S]:
    """A random walk that never revisits a state."""
    return greedy_walk(start, goal, options, lambda _: rng.random())[:LONGEST_GUESS]


def _turns_away(path: Sequence[Sequence[int]]) -> bool:
    """Whether some move takes the row or the column further from the path's last."""
    moves = ((there[0] - here[0], there[1] - here[1]) for here, there in pairwise(path))
    return not all(towards(move, path[0], path[-1]) for move in moves)


def is_hard_path(kind: str, filters: Mapping[str, Policy[P]], problem: P, best: Solution) -> bool:
    """`defeats`, sooner: most draws fall to "never turn away", which the answer itself shows."""
    answer = loads(best.answer)
    turns = any(_turns_away(route["path"]) for route in answer.get("routes", [answer]))
    return turns and defeats(kind, filters, problem, best)
