"""`route-v1`: its maker, and the samplers of `route` and `route-large`."""

from gridplan_builder._kinds.route.ladder import RouteLevel, route_level, route_specs
from gridplan_builder._kinds.route.large_boards import LARGE_TIERS
from gridplan_builder._kinds.route.maker import MAKER
from gridplan_builder._kinds.route.small_boards import SMALL_TIERS
from gridplan_builder._kinds.route.views import cell_list, linked

__all__ = [
    "LARGE_TIERS",
    "MAKER",
    "SMALL_TIERS",
    "RouteLevel",
    "cell_list",
    "linked",
    "route_level",
    "route_specs",
]
