"""Dealing a split's rows from its tiers, kinds and strata, so that any prefix is a fair sample."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from gridplan._errors import GridplanError
from gridplan_builder._sampling import Stratum
from gridplan_builder._seeds import stream_key, variant_of
from gridplan_builder._splits import share_for
from gridplan_builder._subsets import strata_of
from gridplan_builder._supply import Stream, Supply
from gridplan_builder._tables import Pick
from gridplan_builder._workers import Workers

Picks = Iterator[Pick]
Progress = Callable[[str, int], object]
"""Hears what is being worked on and how many more rows are done."""

# A repeat adds one to a stratum's strain and a new task takes two away, so the limit is reached
# soon after two draws in three have become repeats.
MOST_STRAIN = 200
RELIEF = 2
LONGEST_STEP = 256


def silent(name: str, rows: int) -> None:
    """The `Progress` that nobody follows."""


def turns(weights: Sequence[int]) -> list[int]:
    """One round of indices, each as often as its weight and as evenly spaced as can be."""
    slots = [
        ((turn + 0.5) / weight, index)
        for index, weight in enumerate(weights)
        for turn in range(weight)
    ]
    return [index for _, index in sorted(slots)]


def weave(parts: Sequence[tuple[int, Picks]]) -> Picks:
    """Rows from each part in proportion to its weight. The rest make up for a part that ends."""
    order = [parts[index][1] for index in turns([weight for weight, _ in parts])]
    while order:
        for turn, part in enumerate(cycle(order)):
            if (pick := next(part, None)) is None:
                turn %= len(order)
                order = [each for each in order[turn:] + order[:turn] if each is not part]
                break
            yield pick


def spread(strata: Sequence[Stratum], indices: Sequence[int], offset: int) -> list[int]:
    """An order of strata in which every prefix is even in variants, and then in difficulties."""
    left = {index: (variant_of(strata, index), strata[index].difficulty) for index in indices}
    variants, difficulties, order = Counter[int](), Counter[int](), []

    def urgency(index: int) -> tuple[int, ...]:
        variant, difficulty = left[index]
        return variants[variant], difficulties[difficulty], (3 * difficulty + offset) % 5

    while left:
        order.append(min(left, key=urgency))
        variant, difficulty = left.pop(order[-1])
        variants[variant] += 1
        difficulties[difficulty] += 1
    return order


@dataclass
class Dealer:
    """Deals the splits of one subset, and never the same canonical form twice."""

    subset: str
    key: bytes
    workers: Workers
    borrow: bool
    progress: Progress
    exhausted: list[str] = field(default_factory=list)
    seen: set[bytes] = field(default_factory=set)

    def deal(self, split: str, tiers: Mapping[str, int], count: int) -> Picks:
        supply = Supply(self.workers, count)
        total = sum(tiers.values())
        parts = [
            (weight, self._tier(supply, split, tier, weight / total, offset))
            for offset, (tier, weight) in enumerate(tiers.items())
        ]
        try:
            picks = weave(parts)
            while supply.remaining:
                # Ever longer steps: prompt for slow rows, and cheap for fast ones.
                step = min(supply.remaining, 1 + (count - supply.remaining) // 100, LONGEST_STEP)
                yield from islice(picks, step)
                supply.remaining -= step
                self.progress(f"{self.subset}/{split}", step)
        finally:
            for stream in list(supply.streams):
                supply.drop(stream)

    def _tier(self, supply: Supply, split: str, tier: str, portion: float, offset: int) -> Picks:
        strata = strata_of(self.subset, tier)
        live: dict[Stream, Stratum] = {}

        def share_out() -> None:
            total = sum(stratum.weight for stratum in live.values())
            for stream, stratum in live.items():
                stream.portion = portion * stratum.weight / total

        def rows_of(stream: Stream) -> Picks:
            given = yield from self._distinct(supply, stream)
            stratum = live.pop(stream)
            supply.drop(stream)
            self._ran_out(f"{self.subset}/{split}/{tier}", stratum, given, last=not live)
            share_out()

        kinds: list[tuple[int, Picks]] = []
        for kind in dict.fromkeys(stratum.kind for stratum in strata):
            indices = [index for index, stratum in enumerate(strata) if stratum.kind == kind]
            parts = []
            for index in spread(strata, indices, offset + len(kinds)):
                names = kind, strata[index].difficulty, variant_of(strata, index)
                key = stream_key(self.key, self.subset, split, tier, *names)
                stream = Stream(self.subset, tier, index, share_for(split), key)
                live[stream] = strata[index]
                parts.append((strata[index].weight, rows_of(stream)))
            kinds.append((sum(weight for weight, _ in parts), weave(parts)))
        supply.streams += live
        share_out()
        return weave(kinds) if len(kinds) > 1 else kinds[0][1]

    def _distinct(self, supply: Supply, stream: Stream) -> Generator[Pick, None, int]:
        seen, strain, given = self.seen, 0, 0
        for mark, pick in supply.cases(stream):
            if mark not in seen:
                seen.add(mark)
                strain = strain - RELIEF if strain > RELIEF else 0
                given += 1
                yield pick
            elif (strain := strain + 1) > MOST_STRAIN:
                break
        return given

    def _ran_out(self, where: str, stratum: Stratum, given: int, *, last: bool) -> None:
        name = ", ".join(filter(None, (f"difficulty {stratum.difficulty}", stratum.label)))
        note = f"{where}: {stratum.kind} ({name}) ran out of distinct tasks after {given:,} rows"
        if last:
            raise GridplanError(
                f"{note}, and so has the rest of the tier; ask for fewer rows or lower its weight"
            )
        if not self.borrow:
            raise GridplanError(f'{note}; ask for fewer rows, or set on_exhausted = "borrow"')
        self.exhausted.append(note)
