"""The world on a plain map of latitude and longitude, with a square for each 6 degrees."""

import math
from collections.abc import Sequence

from gridplan._kinds.geo.shared.sphere import EARTH_RADIUS_KM, Place, wrapped
from gridplan_builder._drawing.scene import (
    FREE_FILL,
    WALL_FILL,
    Label,
    Line,
    Point,
    Scene,
    Square,
    blend,
)

DEGREES_A_SQUARE = 6
MARKER_RADIUS = 0.7
_ARC_STEPS = 120
_FAINT = blend(FREE_FILL, WALL_FILL, 0.25)


def on_map(latitude: float, longitude: float) -> Point:
    return (90 - latitude) / DEGREES_A_SQUARE - 0.5, (longitude + 180) / DEGREES_A_SQUARE - 0.5


def world() -> Scene:
    """The empty map, with a line each 30 degrees."""
    parallels, meridians = range(-60, 90, 30), range(-150, 180, 30)
    return Scene(
        squares=[
            [
                Square(FREE_FILL, "." if row % 5 == 0 or column % 5 == 0 else " ")
                for column in range(60)
            ]
            for row in range(30)
        ],
        shapes=[
            *(Line([on_map(y, -180), on_map(y, 180)], _FAINT) for y in parallels),
            *(Line([on_map(-90, x), on_map(90, x)], _FAINT) for x in meridians),
            *(Label(on_map(y + 3, -172), f"{y}", 0.7) for y in parallels),
            *(Label(on_map(-86, x), f"{x}", 0.7) for x in meridians),
        ],
        ruled=False,
        unit=15,
    )


def destination(start: Place, degrees: float, km: float) -> tuple[float, float]:
    """The latitude and longitude reached along the great circle that leaves at `degrees`."""
    north, aim, angle = math.radians(start.latitude), math.radians(degrees), km / EARTH_RADIUS_KM
    up = math.sin(north) * math.cos(angle) + math.cos(north) * math.sin(angle) * math.cos(aim)
    out = math.cos(north) * math.cos(angle) - math.sin(north) * math.sin(angle) * math.cos(aim)
    east = math.sin(angle) * math.sin(aim)
    turn = math.degrees(math.atan2(east, out))
    return math.degrees(math.atan2(up, math.hypot(east, out))), wrapped(start.longitude + turn)


def arc(start: Place, degrees: float, km: float) -> Sequence[Sequence[Point]]:
    """A great circle for at most one turn, in pieces that break at the map's edges."""
    km = min(max(km, 0), 2 * math.pi * EARTH_RADIUS_KM)
    pieces: list[list[Point]] = []
    for step in range(_ARC_STEPS + 1):
        point = on_map(*destination(start, degrees, km * step / _ARC_STEPS))
        if not pieces or abs(point[1] - pieces[-1][-1][1]) > 120 / DEGREES_A_SQUARE:
            pieces.append([])
        pieces[-1].append(point)
    return pieces
