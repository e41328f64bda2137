"""`great-circle-v1`: the haversine distance and the initial bearing between two places."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import field, number
from gridplan._grading.rules import Task
from .shared.rubric import Outcome, Scope, band, geo_rules
from .shared.sphere import EARTH_RADIUS_KM, Place, bearing, closeness, distance_km, wrapped

KIND = "great-circle-v1"
DISTANCE_SHARE = 0.002
BEARING_DEGREES = 0.5
# Closer than these to the start or to its antipode, a bearing is lost in rounding.
NEAREST_KM, ANTIPODE_KM = 0.001, 1

SCOPE = Scope(
    concepts=(
        ("great circle", "great-circle", "geodesic"),
        ("latitude", "longitude"),
        ("bearing", "azimuth"),
        ("spher", "radius"),
    ),
    algorithms=("haversine", "law of cosines", "central angle"),
    has_path=False,
)


class GreatCircle(NamedTuple):
    start: Place
    goal: Place


def parse(spec: Any) -> GreatCircle:
    start, goal = Place(*spec["start"]), Place(*spec["goal"])
    if abs(start.latitude) == 90:
        raise TaskError("spec.start is a pole, where a bearing has no meaning; start elsewhere")
    apart = distance_km(start, goal)
    if apart < NEAREST_KM:
        raise TaskError("spec.goal is within 1 m of spec.start, so there is no bearing; move it")
    if apart > math.pi * EARTH_RADIUS_KM - ANTIPODE_KM:
        raise TaskError(
            "spec.goal is within 1 km of the antipode of spec.start, where every bearing leads; "
            "move it"
        )
    return GreatCircle(start, goal)


def read_leg(answer: Mapping[str, Any]) -> list[float]:
    return [number(field(answer, name), name) for name in ("distance_km", "bearing")]


def replay(task: Task[GreatCircle], answer: Mapping[str, Any]) -> Outcome:
    true_km, true_bearing = distance_km(*task.problem), bearing(*task.problem)
    stored = task.optimum["distance_km"] - true_km, wrapped(task.optimum["bearing"] - true_bearing)
    if max(map(abs, stored)) > 1e-4:
        raise TaskError(f"optimum is not the spec's {true_km:.4f} km at {true_bearing:.4f} degrees")
    km, degrees = read_leg(answer)
    length = closeness(km - true_km, DISTANCE_SHARE * true_km)
    aim = closeness(wrapped(degrees % 360 - true_bearing), BEARING_DEGREES)
    accuracy = band(km, true_km)
    if length < 1:
        detail = f"the distance is {true_km:.6g} km, not {km:.6g}"
    elif aim < 1:
        detail = f"the bearing is {true_bearing:.2f} degrees, not {degrees:.6g}"
    else:
        return Outcome("solved", "the distance and the bearing are within tolerance", 1.0, accuracy)
    return Outcome("wrong", detail, min(length, aim), accuracy)


RULES = geo_rules(KIND, parse, replay, lambda _: SCOPE)
