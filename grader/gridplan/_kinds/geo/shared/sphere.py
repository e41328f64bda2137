"""Places on a spherical Earth, and numbers that must fall within a tolerance."""

import math
from typing import NamedTuple

EARTH_RADIUS_KM = 6371


class Place(NamedTuple):
    name: str
    """Free text, for the prompt alone: answers never refer to it."""
    latitude: float
    longitude: float


def distance_km(here: Place, there: Place) -> float:
    """The haversine distance."""
    first, second = math.radians(here.latitude), math.radians(there.latitude)
    across = math.sin(math.radians(there.longitude - here.longitude) / 2) ** 2
    term = math.sin((second - first) / 2) ** 2 + math.cos(first) * math.cos(second) * across
    # Rounding can lift the term past 1 at the antipodes.
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(term, 1.0)))


def bearing(here: Place, there: Place) -> float:
    """Degrees clockwise from true north at which the great circle leaves `here`."""
    first, second = math.radians(here.latitude), math.radians(there.latitude)
    turn = math.radians(there.longitude - here.longitude)
    east = math.sin(turn) * math.cos(second)
    north = math.cos(first) * math.sin(second) - math.sin(first) * math.cos(second) * math.cos(turn)
    return math.degrees(math.atan2(east, north)) % 360


def wrapped(degrees: float) -> float:
    """The same angle, from -180 up to 180."""
    return (degrees + 180) % 360 - 180


def closeness(error: float, tolerance: float) -> float:
    """1 within the tolerance; beyond it, the tolerance over the error."""
    return 1.0 if abs(error) <= tolerance * (1 + 1e-9) else tolerance / abs(error)
