"""The subset `play`."""

from pathlib import Path

from gridplan_builder._sampling.subsets import Subset

SUBSETS = [
    Subset(
        "play",
        "episodes of several turns, in levels: routes through fog, and whole games of Carcassonne",
        tiers=f"{__name__}.tiers:TIERS",
        recipe=Path(__file__).with_name("recipe.toml"),
        levels_schema=Path(__file__).with_name("levels.schema.json"),
        position=6,
    )
]
