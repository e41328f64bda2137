"""The tiers of `ladder`, each with the function that makes a level."""

from ..carcassonne.base_v2.ladder import carcassonne_level
from ..geo.grid_path.ladder import terrain_level
from ..geo.rescue_v2.ladder import rescue_level
from ..geo.tour.ladder import tour_level
from ..route.ladder import route_level

TIERS = {
    "route": route_level,
    "terrain": terrain_level,
    "tour": tour_level,
    "rescue": rescue_level,
    "carcassonne": carcassonne_level,
}
