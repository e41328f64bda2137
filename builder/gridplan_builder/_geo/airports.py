"""Real airports, frozen so that a release of `airportsdata` cannot change a row.

data/airports.csv holds, from version 20260905, one airport with an IATA code for each square of
2 by 2 degrees: the first by code of those named "International", else the first by code.
"""

import csv
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from gridplan._json import whole
from gridplan._kinds.geo.sphere import EARTH_RADIUS_KM, Place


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
    text = (files("gridplan_builder._geo") / "data" / "airports.csv").read_text("ascii")
    _, *rows = csv.reader(text.splitlines())
    return Atlas([Place(code, whole(float(y)), whole(float(x))) for code, y, x in rows])
