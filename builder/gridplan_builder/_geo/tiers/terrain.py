"""The tier `terrain`: land-cover costs and penalties, with four neighbours."""

from functools import partial
from random import Random

from gridplan_builder._geo.grid_path import KIND
from gridplan_builder._geo.tiers.crossings import Spec, accept, covered
from gridplan_builder._sampling import OneByOne, Stratum

SIZES = (5, 7, 9, 11, 14)


def propose(seed: int, difficulty: int, penalties: bool) -> Spec | None:
    # With four neighbours, charging the mean of both cells would give the same paths.
    return covered(Random(seed), SIZES[difficulty - 1], 4, "entered", penalties)


TIERS = {
    "terrain": [
        Stratum(KIND, difficulty, OneByOne(partial(propose, penalties=extra), accept), label=label)
        for difficulty in range(1, 6)
        for extra, label in ((False, "costs"), (True, "penalties"))
    ]
}
