"""A town as a scene, on which each kind draws its plans."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridplan._grading.answers import Malformed, integer, items, read_object
from gridplan._kinds.streets.shared import Town
from gridplan_builder._drawing.scene import MUTED, Area, Line, Point, Scene, Shape
from gridplan_builder._tasks.maker import Attempt

CELLS = 36
WATER, MAIN_ROAD, SIDE_STREET = "#b5d7ee", "#7f8a96", "#bcc3ca"
MAIN_ROAD_METRES_A_SECOND = 7
_ARROW = 1.2, -0.8 + 0.8j, -0.8 - 0.8j
KEY = "Thick: fast roads. Arrowheads: one-way streets."


def point_of(position: Sequence[float]) -> Point:
    east, north = position
    return -north, east


def points_of(town: Town, path: Iterable[int]) -> list[Point]:
    return [point_of(town.junctions[each]) for each in path]


def town_scene(town: Town, more: Iterable[Shape] = (), **parts: Any) -> Scene:
    river = [Line(list(map(point_of, town.river)), WATER, 0.7, "~")] if town.river else []
    return Scene(shapes=[*river, *_streets(town), *more], canvas_cells=CELLS, **parts)


def _streets(town: Town) -> Iterator[Shape]:
    metres_a_cell = max(max(axis) - min(axis) for axis in zip(*town.junctions, strict=True)) / CELLS
    size = 0.2 * metres_a_cell
    for (here, there), seconds in town.seconds.items():
        back = town.seconds.get((there, here))
        if back and there < here:
            continue
        ends = points_of(town, (here, there))
        length = math.dist(*ends)
        is_fast = length / min(seconds, back or seconds) >= MAIN_ROAD_METRES_A_SECOND
        yield Line(ends, MAIN_ROAD if is_fast else SIDE_STREET, 0.16 if is_fast else 0.1, ".")
        if not back and length > 3 * size:
            first, last = (complex(*end) for end in ends)
            tips = ((first + last) / 2 + (last - first) / length * size * it for it in _ARROW)
            yield Area([(tip.real, tip.imag) for tip in tips], MUTED)


def attempted_ids(attempt: Attempt | None, key: str, size: int) -> list[int]:
    """The ids that a reply lists, as far as they exist."""
    try:
        listed = items(read_object(attempt.submission).get(key), key) if attempt else []
        ids = [integer(each, key) for each in listed]
    except Malformed:
        return []
    return ids[: next((at for at, each in enumerate(ids) if not 0 <= each < size), None)]


def failed_step(attempt: Attempt | None) -> int:
    return int(attempt.grade.metrics["failed_step"]) if attempt else 0
