"""`tour-v1`: its maker, its solver, and the ladder's sampler."""

from gridplan_builder._kinds.geo.tour.ladder import tour_level
from gridplan_builder._kinds.geo.tour.maker import MAKER

__all__ = ["MAKER", "tour_level"]
