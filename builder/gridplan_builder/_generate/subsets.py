"""The table of subsets, each with its tiers and their strata."""

from collections.abc import Mapping, Sequence

from gridplan._data import DEV, TEST, TRAIN
from gridplan_builder._kinds.carcassonne import CARCASSONNE_TIERS
from gridplan_builder._kinds.geo import GEO_TIERS
from gridplan_builder._kinds.route import LARGE_TIERS, SMALL_TIERS
from gridplan_builder._sampling import Stratum

SUBSETS: Mapping[str, Mapping[str, Sequence[Stratum]]] = {
    "route": SMALL_TIERS,
    "route-large": LARGE_TIERS,
    "geo": GEO_TIERS,
    "carcassonne": CARCASSONNE_TIERS,
}

# More than a tier can give in any split, so that a hopeless recipe is refused before the work.
CEILINGS = {("route", "trap"): {TRAIN: 2_000_000, DEV: 200_000, TEST: 200_000}}
