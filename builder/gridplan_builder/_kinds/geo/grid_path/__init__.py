"""`grid-path-v1`: its maker and its samplers."""

from gridplan_builder._kinds.geo.grid_path.ladder import terrain_level
from gridplan_builder._kinds.geo.grid_path.maker import MAKER, solve
from gridplan_builder._kinds.geo.grid_path.samplers import (
    DIAGONAL_STRATA,
    LAND_COVER_STRATA,
    OBSTACLE_STRATA,
    WALK_SIZES,
    WALK_STRATA,
    accept,
    grid_path_spec,
    walk_spec,
)

__all__ = [
    "DIAGONAL_STRATA",
    "LAND_COVER_STRATA",
    "MAKER",
    "OBSTACLE_STRATA",
    "WALK_SIZES",
    "WALK_STRATA",
    "accept",
    "grid_path_spec",
    "solve",
    "terrain_level",
    "walk_spec",
]
