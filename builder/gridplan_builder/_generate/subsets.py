"""The table of subsets, each with its tiers and their strata."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gridplan import GridplanError
from gridplan._data.splits import DEV, TEST, TRAIN
from gridplan_builder._kinds.carcassonne.base_v2.ladder import carcassonne_level
from gridplan_builder._kinds.carcassonne.game.levels import game_level
from gridplan_builder._kinds.carcassonne.tiers import CARCASSONNE_TIERS
from gridplan_builder._kinds.fog.levels import fog_level
from gridplan_builder._kinds.geo.grid_path.ladder import terrain_level
from gridplan_builder._kinds.geo.rescue_v2.ladder import rescue_level
from gridplan_builder._kinds.geo.tiers import GEO_TIERS
from gridplan_builder._kinds.geo.tour.ladder import tour_level
from gridplan_builder._kinds.route.ladder import route_level
from gridplan_builder._kinds.route.large_boards import LARGE_TIERS
from gridplan_builder._kinds.route.small_boards import SMALL_TIERS
from gridplan_builder._sampling.strata import Stratum

Levels = Mapping[str, Mapping[str, Any]]
"""One tier's parameters, by the number of the level."""
Tier = Sequence[Stratum] | Callable[[int, Mapping[str, Any]], Stratum]
"""Fixed strata, or the function that makes a level's stratum from its number and parameters."""

SUBSETS: Mapping[str, Mapping[str, Tier]] = {
    "route": SMALL_TIERS,
    "route-large": LARGE_TIERS,
    "geo": GEO_TIERS,
    "carcassonne": CARCASSONNE_TIERS,
    "ladder": {
        "route": route_level,
        "terrain": terrain_level,
        "tour": tour_level,
        "rescue": rescue_level,
        "carcassonne": carcassonne_level,
    },
    "play": {"fog": fog_level, "game": game_level},
}

# More than a tier can give in any split, so that a hopeless recipe is refused before the work.
CEILINGS = {("route", "trap"): {TRAIN: 2_000_000, DEV: 200_000, TEST: 200_000}}


def strata_of(subset: str, tier: str, levels: Levels) -> Sequence[Stratum]:
    """Raises `GridplanError` for a level whose parameters do not fit together."""
    if not callable(make := SUBSETS[subset][tier]):
        return make
    strata = []
    for number in sorted(levels, key=int):
        try:
            strata.append(make(int(number), levels[number]))
        except GridplanError as error:
            raise GridplanError(f"subsets.{subset}.levels.{tier}.{number}: {error}") from None
    return strata
