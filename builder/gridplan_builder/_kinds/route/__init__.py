"""`route-v1`, and the subsets `route` and `route-large`."""

from gridplan_builder._sampling.subsets import Subset

SUBSETS = [
    Subset(
        "route",
        "walk from S to G on a 5x5 board, within a generous limit of moves",
        tiers=f"{__name__}.small_boards:SMALL_TIERS",
        recipe={"tiers": {"direct": 2, "detour": 5, "trap": 9}},
        ceilings={"trap": {"train": 2_000_000, "dev": 200_000, "test": 200_000}},
        position=1,
    ),
    Subset(
        "route-large",
        "walk from S to G through scattered walls, rooms and mazes of up to 31x31, "
        "within a generous limit",
        tiers=f"{__name__}.large_boards:LARGE_TIERS",
        recipe={
            "splits": {"train": 1024, "dev": 256},
            "tiers": {"9x9": 1, "15x15": 1, "21x21": 1, "31x31": 1},
        },
        position=2,
    ),
]
