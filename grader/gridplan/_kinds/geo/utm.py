"""`utm-v1`: the UTM zone of each point, and the grid distance between the first two."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, field, items, number
from gridplan._grading.rules import Task
from gridplan_schema._validation import brief
from .shared.rubric import Outcome, Scope, band, geo_rules
from .shared.sphere import Place, closeness, wrapped

KIND = "utm-v1"
DISTANCE_SHARE, DISTANCE_METRES = 0.001, 2
# The prompt's series meets the tolerance this far from the central meridian.
WIDEST_DEGREES = 7

_ZONE = re.compile(r"(?:ZONE ?)?0?([1-9][0-9]?) ?(?:(N)(?:ORTH)?|(S)(?:OUTH)?)")
_CONCEPTS = (("zone",), ("hemisphere", "equator"), ("latitude", "longitude"))
_GRID_CONCEPTS = (("easting", "northing"), ("projection", "projected", "mercator"))


class UtmPoints(NamedTuple):
    places: tuple[Place, ...]
    distance_from: str | None
    """What the prompt gives for the grid distance: `grid`, `degrees`, or `None` to ask for none."""


def plain_zone(longitude: float) -> int:
    """The 6-degree strip. Longitude 180 is -180."""
    return (math.floor(longitude) + 180) // 6 % 60 + 1


def zone_number(place: Place) -> int:
    _, latitude, longitude = place
    if 56 <= latitude < 64 and 3 <= longitude < 12:
        return 32
    if latitude >= 72 and 0 <= longitude < 42:
        return 31 + 2 * ((math.floor(longitude) + 3) // 12)
    return plain_zone(longitude)


def hemisphere(place: Place) -> str:
    return "N" if place.latitude >= 0 else "S"


def zone(place: Place) -> str:
    return f"{zone_number(place)}{hemisphere(place)}"


def central_meridian(number: int) -> int:
    return 6 * number - 183


def share_a_grid(first: Place, second: Place) -> bool:
    """Whether `second` is near enough to be measured on the grid of `first`."""
    return abs(wrapped(second.longitude - central_meridian(zone_number(first)))) <= WIDEST_DEGREES


def parse(spec: Any) -> UtmPoints:
    points = UtmPoints(tuple(Place(*each) for each in spec["points"]), spec.get("distance_from"))
    if points.distance_from:
        if len(points.places) < 2:
            raise TaskError("spec.points has 1 point; spec.distance_from needs two")
        if not share_a_grid(*points.places[:2]):
            raise TaskError(
                f"spec.points[1] is more than {WIDEST_DEGREES} degrees from the central meridian "
                "of the first point's zone; move it or leave out spec.distance_from"
            )
    return points


def read_zone(value: object) -> str:
    found = _ZONE.fullmatch(value.strip().upper()) if isinstance(value, str) else None
    if not found:
        raise Malformed(f"a zone is {brief(value)}, not a number followed by N or S")
    return found[1] + (found[2] or found[3])


def read_zones(answer: Mapping[str, Any]) -> list[str]:
    return list(map(read_zone, items(field(answer, "zones"), "zones")))


def replay(task: Task[UtmPoints], answer: Mapping[str, Any]) -> Outcome:
    true, true_metres = list(map(zone, task.problem.places)), task.optimum["distance_m"]
    if true != task.optimum["zones"] or (true_metres is None) == bool(task.problem.distance_from):
        raise TaskError("optimum does not hold the zones and the distance that the spec asks for")
    given = read_zones(answer)
    if len(given) != len(true):
        raise Malformed(
            f"zones has {len(given)} items; it needs one for each of {len(true)} points"
        )
    mistakes = [
        f"point {index} is in zone {right}, not {claim}"
        for index, (claim, right) in enumerate(zip(given, true, strict=True), 1)
        if claim != right
    ]
    quality, accuracy = 1 - len(mistakes) / len(true), 0.0
    if true_metres is not None:
        metres = number(field(answer, "distance_m"), "distance_m")
        near = closeness(metres - true_metres, max(DISTANCE_SHARE * true_metres, DISTANCE_METRES))
        # On a short line the tolerance is wider than the first band.
        quality, accuracy = quality * near, 1.0 if near == 1 else band(metres, true_metres)
        if near < 1:
            mistakes.append(f"the grid distance is {true_metres:.1f} m, not {metres:.8g}")
    if mistakes:
        return Outcome("wrong", mistakes[0], quality, accuracy)
    beside = "" if true_metres is None else " and the grid distance is within tolerance"
    return Outcome("solved", f"every zone is right{beside}", 1.0, accuracy)


def scope(task: Task[UtmPoints]) -> Scope:
    if not task.problem.distance_from:
        return Scope(_CONCEPTS, has_cost=False, has_path=False)
    return Scope(_CONCEPTS + _GRID_CONCEPTS, ("pythagor", "euclidean"), has_path=False)


RULES = geo_rules(KIND, parse, replay, scope)
