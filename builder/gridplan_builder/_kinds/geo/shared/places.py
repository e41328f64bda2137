"""Places on the Earth: in prompts, in canonical forms, in samplers and on a world map.

The airports are frozen, so that a release of `airportsdata` cannot change a row. data/airports.csv
holds, from version 20260905, one airport with an IATA code for each square of 2 by 2 degrees: the
first by code of those named "International", else the first by code.
"""

import csv
import json
import math
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan._grading.json_text import whole
from gridplan._kinds.geo.shared.sphere import EARTH_RADIUS_KM, Place, wrapped
from gridplan_builder._drawing import scene
from gridplan_builder._drawing.scene import Label, Line, Point, Scene, Square

# Canonical forms count in billionths of a degree, so that a shift in longitude is exact.
_UNITS = 10**9

DEGREES = (
    "Positions are (latitude, longitude) in decimal degrees, with north and east positive. "
    "A name in quotes is only a label."
)
HAVERSINE = (
    f"Take the Earth as a sphere of radius R = {EARTH_RADIUS_KM} km. With dlat = lat2 - lat1 and "
    "dlon = lon2 - lon1, the great-circle distance is 2 R asin(sqrt(h)), with asin in radians and "
    "h = sin(dlat / 2)^2 + cos(lat1) cos(lat2) sin(dlon / 2)^2."
)


def quoted(name: str) -> str:
    """A name as a JSON string on one line, in which nothing can pass for a tag."""
    return "".join(
        (letter if letter.isprintable() else json.dumps(letter)[1:-1]).replace("<", r"\u003c")
        for letter in json.dumps(name, ensure_ascii=False)
    )


def place_text(place: Place) -> str:
    position = f"({place.latitude}, {place.longitude})"
    return f"{quoted(place.name)} at {position}" if place.name else position


def in_units(place: Place) -> tuple[int, int]:
    """Latitude and longitude as whole numbers, the latter from 0 up to a full turn."""
    return round(place.latitude * _UNITS), round(place.longitude * _UNITS) % (360 * _UNITS)


def mirrored(places: Sequence[Place]) -> Iterator[list[tuple[int, int]]]:
    """The places with the first moved to longitude 0, under each reflection of the globe."""
    units = list(map(in_units, places))
    for north, east in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        yield [(north * y, east * (x - units[0][1]) % (360 * _UNITS)) for y, x in units]


def flat_offset_km(here: Place, there: Place) -> tuple[float, float]:
    """East and north, as if the Earth were flat and degrees were as long as at mid-latitude."""
    shrink = math.cos(math.radians(here.latitude + there.latitude) / 2)
    east, north = wrapped(there.longitude - here.longitude), there.latitude - here.latitude
    return math.radians(east) * shrink * EARTH_RADIUS_KM, math.radians(north) * EARTH_RADIUS_KM


class Atlas:
    """Places with quick distances in bulk, to choose among them. Solvers do not use these."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places
        north, east = np.radians(np.array([each[1:] for each in places], float)).T
        ring = np.cos(north)
        self._vectors = np.stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])

    def km_from(self, index: int) -> NDArray[np.float64]:
        return _arcs(self._vectors - self._vectors[:, index, None])

    def km_among(self, indices: list[int]) -> NDArray[np.float64]:
        chosen = self._vectors[:, indices]
        return _arcs(chosen[:, :, None] - chosen[:, None, :])


def _arcs(chords: NDArray[np.float64]) -> NDArray[np.float64]:
    halves = np.sqrt((chords * chords).sum(axis=0)) / 2
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(halves, 1)))


@cache
def airports() -> Atlas:
    text = (files(__package__) / "data" / "airports.csv").read_text("ascii")
    _, *rows = csv.reader(text.splitlines())
    return Atlas([Place(code, whole(float(y)), whole(float(x))) for code, y, x in rows])


def unnamed_place(latitude: float, longitude: float) -> list[Any]:
    east = longitude if abs(longitude) <= 180 else wrapped(longitude)
    return ["", whole(round(float(latitude), 2)), whole(round(float(east), 2))]


def random_pair(
    rng: Random, atlas: Atlas, nearest: float, farthest: float
) -> tuple[int, int] | None:
    start = rng.randrange(len(atlas.places))
    km = atlas.km_from(start)
    goals = np.flatnonzero((nearest < km) & (km <= farthest)).tolist()
    return (start, rng.choice(goals)) if goals else None


DEGREES_PER_SQUARE = 6
MARKER_RADIUS = 0.7
_ARC_STEPS = 120
_FAINT = scene.blend(scene.FREE_FILL, scene.WALL_FILL, 0.25)


def on_map(latitude: float, longitude: float) -> Point:
    return (90 - latitude) / DEGREES_PER_SQUARE - 0.5, (longitude + 180) / DEGREES_PER_SQUARE - 0.5


def world() -> Scene:
    """The empty map, with a line each 30 degrees."""
    parallels, meridians = range(-60, 90, 30), range(-150, 180, 30)
    return Scene(
        squares=[
            [
                Square(scene.FREE_FILL, "." if row % 5 == 0 or column % 5 == 0 else " ")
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
        if not pieces or abs(point[1] - pieces[-1][-1][1]) > 120 / DEGREES_PER_SQUARE:
            pieces.append([])
        pieces[-1].append(point)
    return pieces
