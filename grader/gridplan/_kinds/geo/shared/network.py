"""A path through numbered points, for the kinds whose map is a network and not a grid."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from gridplan._grading.answers import Malformed, field, integer, items
from gridplan._grading.rules import Illegal, Task
from .rubric import Outcome, plan_outcome


@dataclass(frozen=True, slots=True)
class Network(ABC):
    """Points numbered from 0, any two of which a leg may join in both directions."""

    points: tuple[Any, ...]
    start: int
    goal: int

    @abstractmethod
    def length(self, here: int, there: int) -> float: ...

    @abstractmethod
    def leg_error(self, here: int, there: int) -> str | None:
        """Why the leg is illegal, in words that follow "leg 3"."""


N = TypeVar("N", bound=Network)


def read_points(answer: Mapping[str, Any]) -> list[int]:
    path = [integer(each, "a point of path") for each in items(field(answer, "path"), "path")]
    if not path:
        raise Malformed("path is empty; it must begin with the start's number")
    return path


def replay_network(task: Task[N], answer: Mapping[str, Any]) -> Outcome:
    network, path = task.problem, read_points(answer)
    if path[0] != network.start:
        raise Illegal(f"the path begins at point {path[0]}, not at the start, {network.start}")
    # A long reply can only repeat legs, so each is tested once.
    lengths: dict[tuple[int, int], float] = {}
    total = 0.0
    for step, leg in enumerate(pairwise(path), 1):
        if leg not in lengths:
            if not 0 <= leg[1] < len(network.points):
                raise Illegal(f"leg {step} goes to point {leg[1]}, which does not exist", step)
            if leg[0] == leg[1]:
                raise Illegal(f"leg {step} stays at point {leg[0]}", step)
            if reason := network.leg_error(*leg):
                raise Illegal(f"leg {step}, from point {leg[0]} to {leg[1]}, {reason}", step)
            lengths[leg] = network.length(*leg)
        total += lengths[leg]
    if path[-1] != network.goal:
        return Outcome("incomplete", f"the path ends at point {path[-1]}, not at the goal")
    return plan_outcome(task, answer, total, read_points)
