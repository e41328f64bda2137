"""Mixing a split's rows from its tiers, kinds and strata, so that any prefix is a fair sample."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from gridplan import GridplanError
from gridplan._data.splits import SPLITS
from gridplan_builder._sampling.strata import Stratum, public_key, stream_key, variant_of
from .recipe import Recipe, TierPlan, tier_plans
from .scheduling import Scheduler, SeedStream
from .tables import RowRef, RowRefs
from .workers import Workers

Progress = Callable[[str, int], object]
"""Called with the name of a split and the number of further rows that are done."""

# A repeat adds one to a stratum's count and a new task takes two away, so the limit is reached
# soon after two draws in three have become repeats.
MAX_REPEATS = 200
REPEATS_FORGIVEN = 2
LONGEST_STEP = 256


def silent(name: str, rows: int) -> None:
    """Reports no progress."""


def round_robin(weights: Sequence[int]) -> list[int]:
    """One round of indices, each as often as its weight and as evenly spaced as can be."""
    slots = [
        ((turn + 0.5) / weight, index)
        for index, weight in enumerate(weights)
        for turn in range(weight)
    ]
    return [index for _, index in sorted(slots)]


def interleave(parts: Sequence[tuple[int, RowRefs]]) -> RowRefs:
    """Rows from each part in proportion to its weight. The rest make up for a part that ends."""
    order = [parts[index][1] for index in round_robin([weight for weight, _ in parts])]
    while order:
        for turn, part in enumerate(cycle(order)):
            if (ref := next(part, None)) is None:
                turn %= len(order)
                order = [each for each in order[turn:] + order[:turn] if each is not part]
                break
            yield ref


def balanced_order(strata: Sequence[Stratum], indices: Sequence[int], offset: int) -> list[int]:
    """An order of strata in which every prefix is even in variants, and then in difficulties."""
    left = {index: (variant_of(strata, index), strata[index].difficulty) for index in indices}
    variants, difficulties, order = Counter[int](), Counter[int](), []

    def priority(index: int) -> tuple[int, ...]:
        variant, difficulty = left[index]
        return variants[variant], difficulties[difficulty], (3 * difficulty + offset) % 5

    while left:
        order.append(min(left, key=priority))
        variant, difficulty = left.pop(order[-1])
        variants[variant] += 1
        difficulties[difficulty] += 1
    return order


@dataclass
class SubsetMixer:
    """Gives the splits of one subset, and never the same canonical form twice."""

    subset: str
    key: bytes
    workers: Workers
    borrow: bool
    progress: Progress
    exhausted: list[str] = field(default_factory=list)
    seen: set[bytes] = field(default_factory=set)

    def rows(self, split: str, tiers: Sequence[TierPlan], count: int) -> RowRefs:
        scheduler = Scheduler(self.workers, count)
        total = sum(tier.weight for tier in tiers)
        parts = [
            (tier.weight, self._tier(scheduler, split, tier, tier.weight / total, offset))
            for offset, tier in enumerate(tiers)
        ]
        try:
            refs = interleave(parts)
            while scheduler.remaining:
                # Short steps at first show progress on slow rows. Long ones later cost less.
                step = min(
                    scheduler.remaining, 1 + (count - scheduler.remaining) // 100, LONGEST_STEP
                )
                yield from islice(refs, step)
                scheduler.remaining -= step
                self.progress(f"{self.subset}/{split}", step)
        finally:
            for stream in list(scheduler.streams):
                scheduler.drop(stream)

    def _tier(
        self, scheduler: Scheduler, split: str, plan: TierPlan, portion: float, offset: int
    ) -> RowRefs:
        tier, strata = plan.name, plan.strata
        live: dict[SeedStream, Stratum] = {}

        def update_portions() -> None:
            total = sum(stratum.weight for stratum in live.values())
            for stream, stratum in live.items():
                stream.portion = portion * stratum.weight / total

        def rows_of(stream: SeedStream) -> RowRefs:
            given = yield from self._distinct(scheduler, stream)
            stratum = live.pop(stream)
            scheduler.drop(stream)
            self._ran_out(f"{self.subset}/{split}/{tier}", stratum, given, last=not live)
            update_portions()

        kinds: list[tuple[int, RowRefs]] = []
        for kind in dict.fromkeys(strata[index].kind for index in plan.chosen):
            indices = [index for index in plan.chosen if strata[index].kind == kind]
            parts = []
            for index in balanced_order(strata, indices, offset + len(kinds)):
                names = kind, strata[index].difficulty, variant_of(strata, index)
                key = stream_key(self.key, self.subset, split, tier, *names)
                stream = SeedStream(self.subset, plan, index, SPLITS[split].share, key)
                live[stream] = strata[index]
                parts.append((strata[index].weight, rows_of(stream)))
            kinds.append((sum(weight for weight, _ in parts), interleave(parts)))
        scheduler.streams += live
        update_portions()
        return interleave(kinds) if len(kinds) > 1 else kinds[0][1]

    def _distinct(self, scheduler: Scheduler, stream: SeedStream) -> Generator[RowRef, None, int]:
        seen, repeats, given = self.seen, 0, 0
        for mark, ref in scheduler.found(stream):
            if mark not in seen:
                seen.add(mark)
                repeats = repeats - REPEATS_FORGIVEN if repeats > REPEATS_FORGIVEN else 0
                given += 1
                yield ref
            elif (repeats := repeats + 1) > MAX_REPEATS:
                break
        return given

    def _ran_out(self, where: str, stratum: Stratum, given: int, *, last: bool) -> None:
        name = ", ".join(filter(None, (f"difficulty {stratum.difficulty}", stratum.label)))
        note = f"{where}: {stratum.kind} ({name}) ran out of distinct tasks after {given:,} rows"
        if last:
            raise GridplanError(
                f"{note}, and so has the rest of the tier; ask for fewer rows, lower its weight "
                "or take more difficulties"
            )
        if not self.borrow:
            raise GridplanError(f'{note}; ask for fewer rows, or set on_exhausted = "borrow"')
        self.exhausted.append(note)


def generate(
    recipe: Recipe,
    workers: Workers,
    key: bytes | None,
    exhausted: list[str],
    progress: Progress = silent,
) -> Iterator[tuple[str, str, RowRefs]]:
    """Each split's rows, which must be read to the end before the next split's."""
    key = key or public_key(int(recipe["seed"]))
    for subset, plan in recipe["subsets"].items():
        mixer = SubsetMixer(
            subset, key, workers, recipe["on_exhausted"] == "borrow", progress, exhausted
        )
        for split in sorted(SPLITS, key=lambda name: SPLITS[name].turn):
            if count := int(plan["splits"].get(split, 0)):
                yield subset, split, mixer.rows(split, tier_plans(subset, plan, split), count)
