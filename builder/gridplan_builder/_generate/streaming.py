"""Fresh train tasks without end, each of which depends on its index alone."""

import os
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, count
from multiprocessing import current_process
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Self

from gridplan import GridplanError
from gridplan._data.selection import whole_argument
from gridplan._data.slices import Difficulty, Tiers, read_slice
from gridplan._data.splits import TRAIN
from gridplan._data.views import TEXT
from gridplan_builder._sampling.strata import public_key, seed_range, stream_key, variant_of
from gridplan_builder._tasks.views import Gaps, checked_view, kind_gap, present, view_gap
from .recipe import TierPlan, check_counts, load_recipe, tier_plans
from .scheduling import max_failed_seeds, no_task_found
from .workers import Prefetcher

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
    jobs: int = 0,
) -> "Stream":
    """Rows `start`, `start + step` and so on, mixed as in the subset's train split.

    `jobs` other processes draw the same rows ahead. A bad selection, or one with tasks that have no
    such view, raises `GridplanError` here, before the first row is asked for.
    """
    start, step = whole_argument("start", start), whole_argument("step", step)
    if start < 0 or step < 1:
        raise GridplanError(f"start is {start} and step is {step}; give at least 0 and 1")
    source = TaskSource(subset, tiers, difficulty, seed, recipe, view)
    if gaps := view_gaps(((subset, tier) for tier in source.tiers), view):
        raise gaps.refusal(can_skip=False)
    return Stream(source, start, step, jobs)


class Draw(NamedTuple):
    """All that decides a row. The tier and the stratum are indices."""

    number: int
    tier: int
    stratum: int


class TaskSource:
    """A subset's train tasks, by index."""

    def __init__(
        self,
        subset: str,
        tiers: Tiers,
        difficulty: Difficulty,
        seed: int,
        recipe: RecipePath,
        view: str,
    ) -> None:
        path, part = None if recipe is None else Path(recipe), read_slice(tiers, difficulty)
        whole = load_recipe(path, [subset], {TRAIN: 1}, part=part)
        self._plan = whole["subsets"][subset] | {"splits": {TRAIN: 1}}
        check_counts(whole | {"subsets": {subset: self._plan}})
        self._subset, self._view = subset, checked_view(view)
        self._key = stream_key(public_key(whole_argument("seed", seed)), subset, "stream")

    @cached_property
    def tiers(self) -> list[TierPlan]:
        return tier_plans(self._subset, self._plan, TRAIN)

    def __getstate__(self) -> dict[str, Any]:
        """Samplers hold functions that cannot be pickled, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "tiers"}

    def pick(self, index: int, purpose: str, weights: Sequence[int]) -> int:
        """By hash. Round-robin choices would correlate with the workers' strides."""
        chance = Random(stream_key(self._key, index, purpose)).random()
        return bisect_right(list(accumulate(weights)), chance * sum(weights))

    def draw_among(self, index: int, tier: int, strata: Sequence[int]) -> Draw:
        weights = [self.tiers[tier].strata[each].weight for each in strata]
        return Draw(index, tier, strata[self.pick(index, "stratum", weights)])

    def row(self, draw: Draw) -> dict[str, Any]:
        tier = self.tiers[draw.tier]
        key = stream_key(self._key, draw.number, tier.name)
        row = first_row(self._subset, tier, draw.stratum, key)
        return row if self._view == TEXT else present(row, self._view)


class EndlessRows(ABC):
    """What the stream and the curriculum share: a position, ranks, and drawing ahead."""

    def __init__(self, source: TaskSource, jobs: int) -> None:
        if whole_argument("jobs", jobs) < 0:
            raise GridplanError(f"jobs is {jobs}; give 0 to draw in this process, or more")
        self._source, self._jobs = source, int(jobs)
        self._drawn, self._rank, self._ranks = 0, 0, 1
        self._prefetchers: dict[int, Prefetcher[Draw, dict[str, Any]]] = {}
        """By process id, since a forked copy must leave its parent's workers alone."""
        self._plan_ahead()

    @abstractmethod
    def _chooser(self) -> Callable[[int], Draw]:
        """From a position to its draw, as things stand. It holds no reference to `self`."""

    def share(self, rank: int, ranks: int) -> None:
        """From now on, gives only this rank's row out of every `ranks` rows."""
        if not 0 <= whole_argument("rank", rank) < whole_argument("ranks", ranks):
            raise GridplanError(f"rank is {rank} of {ranks}; ranks count from 0")
        self._rank, self._ranks = int(rank), int(ranks)
        self._plan_ahead()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        if prefetcher := self._prefetchers.get(os.getpid()) or self._plan_ahead():
            try:
                row = prefetcher.take()
            except BaseException:
                # After Ctrl-C or an error, the next call starts new workers at the same row.
                self.close()
                raise
        else:
            row = self._source.row(self._chooser()(self._drawn + self._rank))
        self._drawn += self._ranks
        return row

    def close(self) -> None:
        """Stops the other processes. Asking for a row starts them again."""
        if prefetcher := self._prefetchers.pop(os.getpid(), None):
            prefetcher.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_prefetchers": {}}

    def _plan_ahead(self) -> Prefetcher[Draw, dict[str, Any]] | None:
        # A daemon, such as a data loader's worker, may not start processes.
        if not self._jobs or current_process().daemon:
            return None
        if os.getpid() not in self._prefetchers:
            self._prefetchers[os.getpid()] = Prefetcher(self._source.row, self._jobs)
        prefetcher = self._prefetchers[os.getpid()]
        prefetcher.follow(map(self._chooser(), count(self._drawn + self._rank, self._ranks)))
        return prefetcher


class Stream(EndlessRows):
    def __init__(self, source: TaskSource, start: int, step: int, jobs: int) -> None:
        self._start, self._step = start, step
        super().__init__(source, jobs)

    def _chooser(self) -> Callable[[int], Draw]:
        source, start, step = self._source, self._start, self._step

        def choose(position: int) -> Draw:
            index = start + step * position
            tier = source.pick(index, "tier", [each.weight for each in source.tiers])
            return source.draw_among(index, tier, source.tiers[tier].chosen)

        return choose


def first_row(
    subset: str, tier: TierPlan, place: int, key: bytes, share: str = TRAIN
) -> dict[str, Any]:
    stratum, variant, tried = tier.strata[place], variant_of(tier.strata, place), 0
    while tried <= PATIENCE_FACTOR * max_failed_seeds(stratum, share):
        # A bulk sampler pays for every seed that it is given, so batches start small.
        size = max(FIRST_SEEDS, min(3 * tried, stratum.sampler.batch))
        seeds = seed_range(key, variant, tried, tried + size)
        tried += size
        for _, row in stratum.sampler.sample(stratum, tier.name, seeds, share):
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
                row = first_row(subset, tier, place, stream_key(public_key(0), "view"))
                fits = not (gap := view_gap(row, view))
            if gap:
                gaps.add(subset, tier.name, stratum.difficulty, gap)
    return gaps
