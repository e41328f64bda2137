"""The makers of the Carcassonne kinds, and the subset `carcassonne`."""

from gridplan_builder._sampling.subsets import Subset

SUBSETS = [
    Subset(
        "carcassonne",
        "the best tile placement, under simple rules and under the full base game",
        tiers=f"{__name__}.tiers:CARCASSONNE_TIERS",
        recipe={
            "splits": {"train": 1024, "dev": 256},
            "tiers": {"edges": 4, "endgame": 3, "lookahead": 1},
        },
        position=4,
    )
]
