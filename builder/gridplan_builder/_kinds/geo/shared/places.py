"""Places on the Earth: in prompts, in canonical forms, and to sample from.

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
