"""Places in prompts and in canonical forms."""

import json
import math
from collections.abc import Iterator, Sequence

from gridplan._kinds.geo.sphere import EARTH_RADIUS_KM, Place, wrapped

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
