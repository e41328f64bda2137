"""The table of subsets: where each tier's strata are defined."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module

from gridplan_builder._sampling import Stratum

SUBSETS: Mapping[str, Mapping[str, str]] = {
    "route": dict.fromkeys(("direct", "detour", "trap"), "_route.small"),
    "route-large": dict.fromkeys(("9x9", "15x15", "21x21", "31x31"), "_route.large"),
    "geo": {
        "basic": "_geo.tiers.basic",
        "terrain": "_geo.tiers.terrain",
        "diagonal": "_geo.tiers.diagonal",
        "elevation": "_geo.tiers.elevation",
        "multi-objective": "_geo.tiers.multi_objective",
        "coordinates": "_geo.tiers.coordinates",
        "algorithms": "_geo.tiers.algorithms",
        "scenarios": "_geo.tiers.scenarios",
    },
    "carcassonne": dict.fromkeys(("edges", "endgame", "lookahead"), "_carcassonne.tiers"),
}

# More than a tier can give in any split, so that a hopeless recipe is refused before the work.
CEILINGS = {("route", "trap"): {"train": 2_000_000, "dev": 200_000, "test": 200_000}}


@cache
def strata_of(subset: str, tier: str) -> Sequence[Stratum]:
    """A tier's module has `TIERS`, a mapping from tier names to strata."""
    module = import_module(f"gridplan_builder.{SUBSETS[subset][tier]}")
    strata: Sequence[Stratum] = module.TIERS[tier]
    return strata
