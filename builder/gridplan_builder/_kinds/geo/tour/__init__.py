"""`tour-v1`: its maker, its solver, and the ladder's sampler. Long rescues build on the solver."""

from gridplan_builder._kinds.geo.tour.heuristics import Costs, cost_of, insertion, iterated_search
from gridplan_builder._kinds.geo.tour.ladder import tour_level
from gridplan_builder._kinds.geo.tour.legs import (
    DOUBT,
    INFEASIBLE,
    SLIGHT,
    Group,
    Legs,
    highs_options,
)
from gridplan_builder._kinds.geo.tour.maker import MAKER
from gridplan_builder._kinds.geo.tour.solver import MAX_KICKS

__all__ = [
    "DOUBT",
    "INFEASIBLE",
    "MAKER",
    "MAX_KICKS",
    "SLIGHT",
    "Costs",
    "Group",
    "Legs",
    "cost_of",
    "highs_options",
    "insertion",
    "iterated_search",
    "tour_level",
]
