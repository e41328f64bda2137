"""The subset `ladder`."""

from pathlib import Path

from gridplan_builder._sampling.subsets import Subset

SUBSETS = [
    Subset(
        "ladder",
        "routes, terrain, tours, rescues and Carcassonne in levels, from a 3x3 board to dozens of "
        "sites; only an optimal plan succeeds. Use this one to rank models",
        tiers=f"{__name__}.tiers:TIERS",
        recipe=Path(__file__).with_name("recipe.toml"),
        levels_schema=Path(__file__).with_name("levels.schema.json"),
        position=5,
    )
]
