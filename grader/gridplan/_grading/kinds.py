"""The table of kinds.

Each names its module under `_kinds`, which has the same path in the grader and in the builder, and
is imported when its first row is read.
"""

from functools import cache
from importlib import import_module
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.rules import Rules
from gridplan_schema._validation import unknown

KINDS = {
    "route-v1": "route",
    "fog-route-v1": "fog",
    "grid-path-v1": "geo.grid_path",
    "drone-v1": "geo.drone",
    "tradeoff-v1": "geo.tradeoff",
    "pareto-v1": "geo.pareto",
    "great-circle-v1": "geo.great_circle",
    "utm-v1": "geo.utm",
    "waypoints-v1": "geo.waypoints",
    "search-choice-v1": "geo.search_choice",
    "heuristics-v1": "geo.heuristics",
    "roadmap-v1": "geo.roadmap",
    "logistics-v1": "geo.logistics",
    "rescue-v1": "geo.rescue",
    "rescue-v2": "geo.rescue_v2",
    "tour-v1": "geo.tour",
    "navigation-v1": "geo.navigation",
    "carcassonne-edges-v1": "carcassonne.edges",
    "carcassonne-base-v1": "carcassonne.base",
    "carcassonne-base-v2": "carcassonne.base_v2",
    "carcassonne-game-v1": "carcassonne.game",
}


@cache
def rules_of(kind: str) -> Rules[Any]:
    if kind not in KINDS:
        raise TaskError(f"kind is unknown: {unknown('kind', kind, KINDS)}")
    rules: Rules[Any] = import_module(f"gridplan._kinds.{KINDS[kind]}").RULES
    return rules


@cache
def load_maker(kind: str) -> Any:
    """The kind's `Maker`. Grading never needs it, so the builder is imported only here."""
    return import_module(f"gridplan_builder._kinds.{KINDS[kind]}").MAKER
