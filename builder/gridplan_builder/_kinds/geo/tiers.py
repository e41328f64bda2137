"""The tiers of `geo`, from the strata of its kinds."""

from . import (
    drone,
    great_circle,
    heuristics,
    logistics,
    navigation,
    pareto,
    rescue,
    roadmap,
    search_choice,
    tradeoff,
    utm,
    waypoints,
)
from .grid_path.samplers import DIAGONAL_STRATA, LAND_COVER_STRATA, OBSTACLE_STRATA, WALK_STRATA

GEO_TIERS = {
    "basic": OBSTACLE_STRATA,
    "terrain": LAND_COVER_STRATA,
    "diagonal": DIAGONAL_STRATA,
    "elevation": [*WALK_STRATA, *drone.STRATA],
    "multi-objective": [*tradeoff.STRATA, *pareto.STRATA],
    "coordinates": [*great_circle.STRATA, *utm.STRATA, *waypoints.STRATA],
    "algorithms": [*search_choice.STRATA, *heuristics.STRATA, *roadmap.STRATA],
    "scenarios": [*logistics.STRATA, *rescue.STRATA, *navigation.STRATA],
}
