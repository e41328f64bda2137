"""Fresh train tasks without end, each of which depends on its index alone."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count
from pathlib import Path
from random import Random
from typing import Any

from gridplan import GridplanError
from gridplan._data.selection import whole_argument
from gridplan._data.slices import Difficulty, Tiers, read_slice
from gridplan._data.splits import TRAIN
from gridplan._data.views import TEXT
from gridplan_builder._sampling.strata import public_key, seed_range, stream_key, variant_of
from gridplan_builder._tasks.views import Gaps, checked_view, kind_gap, present, view_gap
from .recipe import TierPlan, check_counts, load_recipe, tier_plans
from .scheduling import max_failed_seeds, no_task_found

RecipePath = str | os.PathLike[str] | None

FIRST_SEEDS = 64
# Over billions of rows, even a valid level meets far longer runs of failed draws than in a build.
PATIENCE_FACTOR = 10


def stream(
    subset: str = "ladder",
    tiers: Tiers = None,
    difficulty: Difficulty = None,
    seed: int = 0,
    start: int = 0,
    view: str = TEXT,
    *,
    step: int = 1,
    recipe: RecipePath = None,
) -> Iterator[dict[str, Any]]:
    """Rows `start`, `start + step` and so on, mixed as in the subset's train split.

    A bad selection, or one with tasks that have no such view, raises `GridplanError` here, before
    the first row is asked for.
    """
    start, step = whole_argument("start", start), whole_argument("step", step)
    if start < 0 or step < 1:
        raise GridplanError(f"start is {start} and step is {step}; give at least 0 and 1")
    draws = TaskSource(subset, tiers, difficulty, seed, recipe)
    if gaps := view_gaps(((subset, tier) for tier in draws.tiers), checked_view(view)):
        raise gaps.refusal(can_skip=False)
    rows = map(draws.row, count(start, step))
    return rows if view == TEXT else (present(row, view) for row in rows)


class TaskSource:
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
        """From 0 to 1, by hash. Round-robin choices would correlate with the workers' strides."""
        return Random(stream_key(self._key, index, purpose)).random()

    def row(self, index: int) -> dict[str, Any]:
        tier = self.tiers[_pick([each.weight for each in self.tiers], self.random(index, "tier"))]
        return self.row_among(index, tier, tier.chosen)

    def row_among(self, index: int, tier: TierPlan, among: Sequence[int]) -> dict[str, Any]:
        """From one of the tier's strata with these indices."""
        weights = [tier.strata[each].weight for each in among]
        place = among[_pick(weights, self.random(index, "stratum"))]
        return _first_row(self.subset, tier, place, stream_key(self._key, index, tier.name))


def _first_row(subset: str, tier: TierPlan, place: int, key: bytes) -> dict[str, Any]:
    stratum, variant, tried = tier.strata[place], variant_of(tier.strata, place), 0
    while tried <= PATIENCE_FACTOR * max_failed_seeds(stratum, TRAIN):
        # A bulk sampler pays for every seed that it is given, so batches start small.
        size = max(FIRST_SEEDS, min(3 * tried, stratum.sampler.batch))
        seeds = seed_range(key, variant, tried, tried + size)
        tried += size
        for _, row in stratum.sampler.sample(stratum, tier.name, seeds, TRAIN):
            return row
    raise no_task_found(f"{subset}/{tier.name}", stratum, tried)


def view_gaps(tiers: Iterable[tuple[str, TierPlan]], view: str) -> Gaps:
    """Among subsets' tiers. Maps grow with the level, so it tries tasks from the top down."""
    gaps = Gaps(view)
    for subset, tier in () if view == TEXT else tiers:
        fits = False
        for place in sorted(tier.chosen, key=lambda each: -tier.strata[each].difficulty):
            stratum = tier.strata[place]
            if not (gap := kind_gap(stratum.kind, view)) and not fits:
                row = _first_row(subset, tier, place, stream_key(public_key(0), "view"))
                fits = not (gap := view_gap(row, view))
            if gap:
                gaps.add(subset, tier.name, stratum.difficulty, gap)
    return gaps


def _pick(weights: Sequence[int], chance: float) -> int:
    return bisect_right(list(accumulate(weights)), chance * sum(weights))
