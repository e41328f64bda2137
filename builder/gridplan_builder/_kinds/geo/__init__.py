"""The makers of the geospatial kinds, and the subset `geo`."""

from pathlib import Path

from gridplan_builder._sampling.subsets import Subset

SUBSETS = [
    Subset(
        "geo",
        "least-cost paths over obstacles, terrain and real elevation; several objectives; "
        "coordinates; search algorithms; logistics, rescue and navigation",
        tiers=f"{__name__}.tiers:GEO_TIERS",
        recipe=Path(__file__).with_name("recipe.toml"),
        position=3,
    )
]
