"""A network of numbered points as a scene."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from gridplan._answers import Malformed, read_object
from gridplan._kinds.geo.chain import read_chain
from gridplan._rules import Task
from gridplan_builder._geo.network import legs_of
from gridplan_builder._makers import Attempt
from gridplan_builder._pictures import scene
from gridplan_builder._pictures.scene import Area, Line, Marker, Point, Scene, Square, blend

SPAN = 28
# A dense network's legs would hide everything else.
MOST_LEGS_DRAWN = 3000
_LEG = blend(scene.FREE, scene.WALL, 0.35)
_OBSTACLE = blend(scene.FREE, scene.WALL, 0.6)

Position = tuple[float, float]
"""x to the right and y upward."""


def _fitted(positions: Sequence[Position]) -> Callable[[float, float], Point]:
    """From a position to its place in a drawing at most `SPAN` cells across, inside a margin."""
    xs, ys = zip(*positions, strict=True)
    left, top = min(xs), max(ys)
    scale = SPAN / (max(max(xs) - left, top - min(ys)) or 1)
    return lambda x, y: (1 + (top - y) * scale, 1 + (x - left) * scale)


def network_scene(
    task: Task[Any],
    attempt: Attempt | None,
    positions: Sequence[Position],
    notes: Sequence[str],
    boxes: Sequence[tuple[float, float, float, float]] = (),
) -> Scene:
    network = task.problem
    extent = [*positions, *(box[:2] for box in boxes), *(box[2:] for box in boxes)]
    drawn = _fitted(extent)
    spots = [drawn(*each) for each in positions]
    height, width = (
        round(max(axis)) + 2 for axis in zip(*(drawn(*e) for e in extent), strict=True)
    )
    squares = [[Square(scene.FREE, " ")] * width for _ in range(height)]
    areas = []
    for left, low, right, high in boxes:
        (top, west), (bottom, east) = drawn(left, high), drawn(right, low)
        areas.append(Area([(top, west), (top, east), (bottom, east), (bottom, west)], _OBSTACLE))
        for row in range(round(top), round(bottom) + 1):
            for column in range(round(west), round(east) + 1):
                squares[row][column] = Square(scene.FREE, "#")
    legs = [(a, b) for a, joined in enumerate(legs_of(network)) for b in joined if a < b]
    lines = [Line([spots[a], spots[b]], _LEG) for a, b in legs if len(legs) <= MOST_LEGS_DRAWN]

    plan: list[int] = []
    if attempt:
        with suppress(Malformed):
            plan = read_chain(read_object(attempt.submission))
        if attempt.grade.verdict == "illegal":
            plan = plan[: int(attempt.grade.metrics["failed_step"]) + 1]
    route = [spots[each] for each in takewhile(range(network.size).__contains__, plan)]
    failed = attempt and attempt.grade.verdict in ("illegal", "incomplete")
    colours = {network.start: scene.START, network.goal: scene.GOAL}
    return Scene(
        squares=squares,
        shapes=[*areas, *lines],
        optimal=[[spots[each] for each in read_chain(read_object(task.answer))]],
        plan=[route] if route else [],
        failure=route[-1] if route and failed else None,
        markers=[Marker(at, colours.get(n, scene.INK), str(n), 0.5) for n, at in enumerate(spots)],
        notes=notes,
        ruled=False,
        unit=24,
    )
