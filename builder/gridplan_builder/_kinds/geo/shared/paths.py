"""What the makers of path kinds share: solutions, difficulties and baselines."""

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
from gridplan_builder._kinds.geo.shared.grid_search import Node, towards
from gridplan_builder._sampling.filters import defeats
from gridplan_builder._tasks.maker import Policy, Solution
from gridplan_builder._tasks.search import Search, SearchProblem, random_walk

MOVES_BY_DIFFICULTY = (8, 12, 18, 26)
# An answer with more cells could be too long for the grader to read.
MAX_CELLS = 200_000


def check_answer_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TaskError(
            f"spec needs an answer of {cells:,} cells, and the limit is {MAX_CELLS:,}; "
            "bring the start and the goal closer"
        )


def path_solution(path: Sequence[Sequence[int]], total: float, claim: str = "cost") -> Solution:
    check_answer_size(len(path))
    optimum = whole(round(float(total), 7))
    return Solution(optimum, dumps({"path": path, claim: optimum}))


def path_submission(path: Sequence[Sequence[int]] | None, start: Sequence[int]) -> str:
    """A baseline that finds no path stays at the start. It does not claim that there is none."""
    return dumps({"path": path or [start]})


def difficulty_by_moves(_: object, best: Solution) -> int:
    return 1 + bisect_left(MOVES_BY_DIFFICULTY, len(loads(best.answer)["path"] or ()) - 1)


def squared_distance(here: Sequence[int], there: Sequence[int]) -> int:
    """A whole number, so that ties are exact."""
    return round(math.dist(here, there) ** 2)


def on_grid(grid: Grid, start: Cell, goal: Cell) -> SearchProblem[Cell]:
    """Walls alone block moves: costs and slopes are ignored."""
    return SearchProblem(start, goal, grid.steps, squared_distance)


def path_baseline(
    graph: Callable[[P], SearchProblem[Node]], search: Search[Node]
) -> Callable[[P], str]:
    def policy(problem: P) -> str:
        searched = graph(problem)
        return path_submission(search(searched), searched.start)

    return policy


def path_guess(graph: Callable[[P], SearchProblem[Node]], problem: P, rng: Random) -> str:
    return dumps({"path": random_walk(graph(problem), rng)})


def or_refuse(try_solving: Callable[[P], Solution | None], message: str) -> Callable[[P], Solution]:
    """A maker's `solve`, which raises `TaskError` where a sampler's solver returns `None`."""

    def solve(problem: P) -> Solution:
        if (solution := try_solving(problem)) is None:
            raise TaskError(message)
        return solution

    return solve


def _turns_away(path: Sequence[Sequence[int]]) -> bool:
    """Whether some move takes the row or the column further from the path's last."""
    moves = ((there[0] - here[0], there[1] - here[1]) for here, there in pairwise(path))
    return not all(towards(move, path[0], path[-1]) for move in moves)


def is_hard_path(kind: str, filters: Mapping[str, Policy[P]], problem: P, best: Solution) -> bool:
    """A faster `defeats`. Most draws fail the filter "never turn away", as their answer shows."""
    answer = loads(best.answer)
    turns = any(_turns_away(route["path"]) for route in answer.get("routes", [answer]))
    return turns and defeats(kind, filters, problem, best)
