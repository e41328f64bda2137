"""`roadmap-v1`: the shortest route on a probabilistic roadmap whose samples are given."""

import math
from dataclasses import dataclass
from typing import Any

from gridplan._errors import TaskError
from .shared import rubric
from .shared.network import Network, replay_network
from .shared.rubric import Scope, geo_rules

KIND = "roadmap-v1"

Point = tuple[int, int]
Box = tuple[int, int, int, int]
"""Least x, least y, greatest x and greatest y. The boundary belongs to the box."""

SCOPE = Scope(
    concepts=(
        ("roadmap", "prm"),
        ("collision", "collide", "intersect"),
        ("obstacle", "rectangle"),
        ("euclidean", "radius"),
    ),
    algorithms=(*rubric.WEIGHTED_SEARCH, "floyd"),
)


def touches(here: Point, there: Point, box: Box) -> bool:
    """Whether the segment meets the box, in whole numbers and so exactly."""
    (x, y), (to_x, to_y), (left, low, right, high) = here, there, box
    if (x < left and to_x < left) or (x > right and to_x > right):
        return False
    if (y < low and to_y < low) or (y > high and to_y > high):
        return False
    sides = [
        (to_x - x) * (b - y) - (to_y - y) * (a - x) for a in (left, right) for b in (low, high)
    ]
    return min(sides) <= 0 <= max(sides)


@dataclass(frozen=True, slots=True)
class Roadmap(Network):
    points: tuple[Point, ...]
    """The start, the samples and the goal."""
    obstacles: tuple[Box, ...]
    radius: int

    def length(self, here: int, there: int) -> float:
        (x, y), (to_x, to_y) = self.points[here], self.points[there]
        return math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)

    def leg_error(self, here: int, there: int) -> str | None:
        if (length := self.length(here, there)) > self.radius:
            return f"is {length:.7g} long, beyond the radius of {self.radius}"
        for box in self.obstacles:
            if touches(self.points[here], self.points[there], box):
                return f"touches the obstacle {list(box)}"
        return None


def parse(spec: Any) -> Roadmap:
    obstacles: tuple[Box, ...] = tuple(map(tuple, spec["obstacles"]))
    start, goal = tuple(spec["start"]), tuple(spec["goal"])
    for index, box in enumerate(obstacles):
        if box[0] > box[2] or box[1] > box[3]:
            raise TaskError(
                f"spec.obstacles[{index}] is {list(box)}; give the least x and y, then the greatest"
            )
        for name, point in (("start", start), ("goal", goal)):
            if touches(point, point, box):
                raise TaskError(f"spec.{name} lies in spec.obstacles[{index}]; move it clear")
    if start == goal:
        raise TaskError("spec.goal is the same point as spec.start; move it")
    points = start, *map(tuple, spec["samples"]), goal
    return Roadmap(points, 0, len(points) - 1, obstacles, spec["radius"])


RULES = geo_rules(KIND, parse, replay_network, lambda _: SCOPE)
