"""What the builder needs from a kind, and the table of kinds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from random import Random
from typing import Any, Generic, NamedTuple

from gridplan._grading import Row
from gridplan._rules import Grade, P, Task
from gridplan_builder._pictures.scene import Scene

MAKERS = {
    "route-v1": "_route.maker",
    "grid-path-v1": "_geo.grid_path",
    "drone-v1": "_geo.drone",
    "tradeoff-v1": "_geo.tradeoff",
    "pareto-v1": "_geo.pareto",
    "great-circle-v1": "_geo.great_circle",
    "utm-v1": "_geo.utm",
    "waypoints-v1": "_geo.waypoints",
    "search-choice-v1": "_geo.search_choice",
    "heuristics-v1": "_geo.heuristics",
    "roadmap-v1": "_geo.roadmap",
    "logistics-v1": "_geo.logistics",
    "rescue-v1": "_geo.rescue",
    "navigation-v1": "_geo.navigation",
    "carcassonne-edges-v1": "_carcassonne.edges",
    "carcassonne-base-v1": "_carcassonne.base",
}

Survey = Callable[[Sequence[Row], Sequence[Row]], Sequence[float | None]]
"""A baseline that looks at many tasks: a split's rows of one kind and the train rows of that kind,
to a score for each of the former, or `None` where it does not apply."""


class Solution(NamedTuple):
    optimum: Any
    """A JSON value, with floats rounded so that every platform writes the same text."""
    answer: str


class Attempt(NamedTuple):
    """A reply to draw on a task."""

    submission: str
    grade: Grade


@dataclass(frozen=True)
class Maker(Generic[P]):
    """One kind. `P` is the problem that the grader's `parse` returns."""

    solve: Callable[[P], Solution]
    """Raises `TaskError` when there is no solution, or past a stated limit of effort."""
    prompt: Callable[[P], str]
    canonical: Callable[[P], str]
    """The same text for every symmetric copy of the problem. It decides the split for ever."""
    difficulty: Callable[[P, Solution], int]
    """From 1 to 5, for a user's task; a sampled task has its stratum's."""
    shortcuts: Mapping[str, Callable[[P], str | None]]
    """Lazy policies, each giving a submission or `None` where it does not apply. The first that
    applies is the `greedy` baseline."""
    guess: Callable[[P, Random], str]
    """A random submission in the right form: the `random` baseline."""
    picture: Callable[[Task[P], Attempt | None], Scene]
    surveys: Mapping[str, Survey] = field(default_factory=dict)
    essay: str | None = None
    """For a kind with a rubric: prose stuffed with every keyword, to measure what it earns."""


@cache
def maker_of(kind: str) -> Maker[Any]:
    maker: Maker[Any] = import_module(f"gridplan_builder.{MAKERS[kind]}").MAKER
    return maker
