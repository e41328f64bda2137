"""Fresh train tasks without end, each of which depends on its index alone."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from gridplan import GridplanError
from gridplan._data import TRAIN, Difficulty, Tiers, read_slice, whole_argument
from gridplan_builder._generate.recipe import TierPlan, check_counts, load_recipe, tier_plans
from gridplan_builder._generate.scheduling import barren_limit, no_task_found
from gridplan_builder._sampling import public_key, seed_range, stream_key, variant_of

RecipePath = str | os.PathLike[str] | None

FIRST_SEEDS = 64
# Over billions of rows, a sound level will meet far longer runs of bad luck than in any build.
PATIENCE = 10


def stream(
    subset: str = "ladder",
    tiers: Tiers = None,
    difficulty: Difficulty = None,
    seed: int = 0,
    start: int = 0,
    *,
    step: int = 1,
    recipe: RecipePath = None,
) -> Iterator[dict[str, Any]]:
    """Rows `start`, `start + step` and so on, mixed as in the subset's train split.

    A bad selection raises `GridplanError` here, before the first row is asked for.
    """
    start, step = whole_argument("start", start), whole_argument("step", step)
    if start < 0 or step < 1:
        raise GridplanError(f"start is {start} and step is {step}; give at least 0 and 1")
    draws = Draws(subset, tiers, difficulty, seed, recipe)
    return map(draws.row, count(start, step))


class Draws:
    """A subset's train tasks, by index."""

    def __init__(
        self, subset: str, tiers: Tiers, difficulty: Difficulty, seed: int, recipe: RecipePath
    ) -> None:
        path, part = None if recipe is None else Path(recipe), read_slice(tiers, difficulty)
        whole = load_recipe(path, [subset], {TRAIN: 1}, part=part)
        check_counts(
            whole | {"subsets": {subset: whole["subsets"][subset] | {"splits": {TRAIN: 1}}}}
        )
        self.subset, self.tiers = subset, tier_plans(subset, whole["subsets"][subset], TRAIN)
        self._key = stream_key(public_key(whole_argument("seed", seed)), subset, "stream")

    def random(self, index: int, purpose: str) -> float:
        """From 0 to 1. A choice by hash cannot fall in step with workers who share a stream."""
        return Random(stream_key(self._key, index, purpose)).random()

    def row(self, index: int) -> dict[str, Any]:
        tier = self.tiers[_pick([each.weight for each in self.tiers], self.random(index, "tier"))]
        return self.row_among(index, tier, tier.chosen)

    def row_among(self, index: int, tier: TierPlan, among: Sequence[int]) -> dict[str, Any]:
        """From one of the tier's strata with these indices."""
        weights = [tier.strata[each].weight for each in among]
        stratum = tier.strata[place := among[_pick(weights, self.random(index, "stratum"))]]
        key, variant = stream_key(self._key, index, tier.name), variant_of(tier.strata, place)
        tried = 0
        while tried <= PATIENCE * barren_limit(stratum, TRAIN):
            # A sampler that works in bulk pays for all of its seeds, so they come in growing lots.
            size = max(FIRST_SEEDS, min(3 * tried, stratum.sampler.batch))
            seeds = seed_range(key, variant, tried, tried := tried + size)
            for _, row in stratum.sampler.sample(stratum, tier.name, seeds, TRAIN):
                return row
        raise no_task_found(f"{self.subset}/{tier.name}", stratum, tried)


def _pick(weights: Sequence[int], chance: float) -> int:
    left = chance * sum(weights)
    return next(index for index, weight in enumerate(weights) if (left := left - weight) < 0)
