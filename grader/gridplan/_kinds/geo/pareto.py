"""`pareto-v1`: one route for each point of the Pareto front of time and risk."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, Malformed, claimed, field, items, read_object
from gridplan._grading.rules import Illegal, Task
from .shared import rubric
from .shared.grid import CRITERION_WORDS, CriteriaGrid, parse_criteria, read_path, stops_short, walk
from .shared.rubric import Outcome, Scope, band, geo_rules, jaccard

KIND = "pareto-v1"

Point = tuple[int, int]
"""A route's total time and total risk."""

MAX_ROUTES = 256
_SCOPE = Scope(
    (rubric.RASTER, rubric.NEIGHBOURHOOD, ("pareto",), ("dominat",)),
    rubric.LABEL_SEARCH,
    (CRITERION_WORDS["time"], CRITERION_WORDS["risk"]),
)


def read_routes(answer: Mapping[str, Any]) -> list[list[Cell]]:
    routes = items(field(answer, "routes"), "routes")
    if not 0 < len(routes) <= MAX_ROUTES:
        raise Malformed(f"routes has {len(routes)} items; it must have 1 to {MAX_ROUTES}")
    return [
        read_path(field(route, "path"), f"route {number}'s path")
        for number, route in enumerate(routes, 1)
    ]


def failure(problem: CriteriaGrid, path: Sequence[Cell]) -> Outcome | None:
    """What keeps a path from being a legal route to the goal."""
    try:
        for _ in walk(problem.grid, problem.start, path):
            pass
    except Illegal as error:
        return Outcome("illegal", str(error), failed_step=error.step)
    return None if path[-1] == problem.goal else stops_short(path[-1])


def point_of(problem: CriteriaGrid, path: Sequence[Cell]) -> Point:
    return problem.total("time", path), problem.total("risk", path)


def _point_text(point: Point) -> str:
    return f"time {point[0]} and risk {point[1]}"


def _dominating(front: Sequence[Point], point: Point) -> Point:
    """The nearest point of the front that is at least as good on both criteria."""
    better = [each for each in front if each[0] <= point[0] and each[1] <= point[1]]
    if not better:
        raise TaskError(f"optimum has no point as good as a legal route's {_point_text(point)}")
    return max(better, key=sum)


def replay(task: Task[CriteriaGrid], answer: Mapping[str, Any]) -> Outcome:
    paths = read_routes(answer)
    for number, path in enumerate(paths, 1):
        if failed := failure(task.problem, path):
            return replace(failed, detail=f"in route {number}, {failed.detail}")
    front = [(time, risk) for time, risk in task.optimum]
    points = [point_of(task.problem, path) for path in paths]
    targets = [_dominating(front, point) for point in points]
    found = len(set(points) & set(front))
    accuracy, overlap = _accuracy_and_overlap(task, answer["routes"], paths, points, targets)
    if found == len(front) == len(points):
        return Outcome("solved", f"the routes give the front of {found}", 1.0, accuracy, overlap)
    detail = f"the routes give {found} of the front's {len(front)} points"
    for index, (point, target) in enumerate(zip(points, targets, strict=True)):
        if point != target or point in points[:index]:
            reason = "is a repeat" if point == target else f"is dominated by {_point_text(target)}"
            detail += f"; route {index + 1}, with {_point_text(point)}, {reason}"
            break
    # A surplus route counts against the answer, or listing every path would pay.
    quality = found / (len(front) + len(points) - found)
    return Outcome("suboptimal", detail, quality, accuracy, overlap)


def _accuracy_and_overlap(
    task: Task[CriteriaGrid],
    routes: Sequence[Mapping[str, Any]],
    paths: Sequence[Sequence[Cell]],
    points: Sequence[Point],
    targets: Sequence[Point],
) -> tuple[float, float]:
    """Each point of the front takes the scores of the best route that has it as its target."""
    reference = read_routes(read_object(task.answer)) if points != targets else []
    best = {point_of(task.problem, path): path for path in reference}
    accuracy, overlap = dict.fromkeys(targets, 0.0), dict.fromkeys(targets, 0.0)
    for route, path, point, target in zip(routes, paths, points, targets, strict=True):
        stated = claimed(route, "time"), claimed(route, "risk")
        totals = stated if point == target else (*stated, *point)
        accuracy[target] = max(accuracy[target], min(map(band, totals, target * 2)))
        overlap[target] = max(
            overlap[target], 1 if point == target else jaccard(path, best.get(target, ()))
        )
    size = max(len(task.optimum), len(routes))
    return sum(accuracy.values()) / size, sum(overlap.values()) / size


RULES = geo_rules(KIND, parse_criteria, replay, lambda _: _SCOPE)
