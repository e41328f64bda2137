"""`pareto-v1`: one route for each point of the Pareto front of time and risk."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell, Malformed, claimed, field, items, read_object
from gridplan._grading.rules import Illegal, Task
from gridplan._kinds.geo.shared import topics
from gridplan._kinds.geo.shared.criteria import CRITERION_WORDS, CriteriaGrid, parse_criteria
from gridplan._kinds.geo.shared.grid import read_path, stops_short, walk
from gridplan._kinds.geo.shared.judge import Outcome, band, geo_rules, illegal, jaccard
from gridplan._kinds.geo.shared.rubric import Scope

KIND = "pareto-v1"

Point = tuple[int, int]
"""A route's total time and total risk."""

MAX_ROUTES = 256
_SCOPE = Scope(
    (topics.RASTER, topics.NEIGHBOURHOOD, ("pareto",), ("dominat",)),
    topics.LABEL_SEARCH,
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
        return illegal(error)
    return None if path[-1] == problem.goal else stops_short(path[-1])


def point_of(problem: CriteriaGrid, path: Sequence[Cell]) -> Point:
    return problem.total("time", path), problem.total("risk", path)


def _said(point: Point) -> str:
    return f"time {point[0]} and risk {point[1]}"


def _dominating(front: Sequence[Point], point: Point) -> Point:
    """The nearest point of the front that is at least as good on both criteria."""
    better = [each for each in front if each[0] <= point[0] and each[1] <= point[1]]
    if not better:
        raise TaskError(f"optimum has no point as good as a legal route's {_said(point)}")
    return max(better, key=sum)


def replay(task: Task[CriteriaGrid], answer: Mapping[str, Any]) -> Outcome:
    paths = read_routes(answer)
    for number, path in enumerate(paths, 1):
        if failed := failure(task.problem, path):
            return replace(failed, detail=f"in route {number}, {failed.detail}")
    front = [(time, risk) for time, risk in task.optimum]
    points = [point_of(task.problem, path) for path in paths]
    aims = [_dominating(front, point) for point in points]
    found = len(set(points) & set(front))
    accuracy, overlap = _marks(task, answer["routes"], paths, points, aims)
    if found == len(front) == len(points):
        return Outcome("solved", f"the routes give the front of {found}", 1.0, accuracy, overlap)
    detail = f"the routes give {found} of the front's {len(front)} points"
    for index, (point, aim) in enumerate(zip(points, aims, strict=True)):
        if point != aim or point in points[:index]:
            fault = "is a repeat" if point == aim else f"is dominated by {_said(aim)}"
            detail += f"; route {index + 1}, with {_said(point)}, {fault}"
            break
    # A surplus route counts against the answer, or listing every path would pay.
    quality = found / (len(front) + len(points) - found)
    return Outcome("suboptimal", detail, quality, accuracy, overlap)


def _marks(
    task: Task[CriteriaGrid],
    routes: Sequence[Mapping[str, Any]],
    paths: Sequence[Sequence[Cell]],
    points: Sequence[Point],
    aims: Sequence[Point],
) -> tuple[float, float]:
    """Accuracy and overlap: each point of the front has the marks of the best route aimed at it."""
    reference = read_routes(read_object(task.answer)) if points != aims else []
    best = {point_of(task.problem, path): path for path in reference}
    accuracy, overlap = dict.fromkeys(aims, 0.0), dict.fromkeys(aims, 0.0)
    for route, path, point, aim in zip(routes, paths, points, aims, strict=True):
        stated = claimed(route, "time"), claimed(route, "risk")
        totals = stated if point == aim else (*stated, *point)
        accuracy[aim] = max(accuracy[aim], min(map(band, totals, aim * 2)))
        overlap[aim] = max(overlap[aim], 1 if point == aim else jaccard(path, best.get(aim, ())))
    size = max(len(task.optimum), len(routes))
    return sum(accuracy.values()) / size, sum(overlap.values()) / size


RULES = geo_rules("pareto-v1", parse_criteria, replay, lambda _: _SCOPE)
