"""`waypoints-v1`: the shortest chain of great-circle legs, none longer than the range."""

from dataclasses import dataclass
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.json_rules import TOLERANCE
from .shared import rubric
from .shared.network import Network, replay_network
from .shared.rubric import Scope, geo_rules
from .shared.sphere import Place, distance_km

KIND = "waypoints-v1"
MAX_TABULATED = 30

SCOPE = Scope(
    concepts=(
        ("haversine", "great circle", "great-circle"),
        ("waypoint", "airport"),
        ("range",),
        ("graph", "network", "edge"),
    ),
    algorithms=(*rubric.WEIGHTED_SEARCH, "floyd"),
)


@dataclass(frozen=True, slots=True)
class Waypoints(Network):
    points: tuple[Place, ...]
    range_km: float
    table: bool
    """Whether the prompt lists the distance between each two places."""

    def length(self, here: int, there: int) -> float:
        return distance_km(self.points[here], self.points[there])

    def leg_error(self, here: int, there: int) -> str | None:
        if (km := self.length(here, there)) <= self.range_km + TOLERANCE:
            return None
        return f"is {km:.3f} km, beyond the range of {self.range_km} km"


def parse(spec: Any) -> Waypoints:
    places = tuple(Place(*each) for each in spec["points"])
    for name in ("start", "goal"):
        if spec[name] >= len(places):
            raise TaskError(
                f"spec.{name} is {spec[name]}; the points are numbered from 0 to {len(places) - 1}"
            )
    problem = Waypoints(
        places, spec["start"], spec["goal"], spec["range_km"], spec.get("table", False)
    )
    if problem.length(problem.start, problem.goal) < 0.001:
        raise TaskError("spec.goal is within 1 m of spec.start; choose another point")
    if problem.table and len(places) > MAX_TABULATED:
        raise TaskError(
            f"spec.table is for at most {MAX_TABULATED} points, not {len(places)}; leave it out"
        )
    return problem


RULES = geo_rules(KIND, parse, replay_network, lambda _: SCOPE)
