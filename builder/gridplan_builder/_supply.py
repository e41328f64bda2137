"""Keeping workers ahead of the rows being dealt.

Each stratum is an endless stream of seeds, read in order. How the stream is cut into units, and
who runs them, changes the speed and never the cases.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from gridplan._collector import collecting_seldom
from gridplan._errors import GridplanError
from gridplan_builder._sampling import Case
from gridplan_builder._seeds import seeds, variant_of
from gridplan_builder._subsets import strata_of
from gridplan_builder._workers import Workers

ROWS_AHEAD = 24_000
MOST_ROWS_A_UNIT = 2048
MOST_BARREN_BATCHES = 2000


def run_unit(
    subset: str, tier: str, index: int, share: str, key: bytes, start: int, stop: int
) -> list[Case]:
    """The unit of work. It is pure, so a lost one can simply run again."""
    strata = strata_of(subset, tier)
    batch = seeds(key, variant_of(strata, index), start, stop)
    with collecting_seldom():
        return list(strata[index].sampler.cases(strata[index], tier, batch, share))


@dataclass(eq=False)
class Stream:
    subset: str
    tier: str
    index: int
    share: str
    key: bytes
    portion: float = 0.0
    """The part of the split's rows that this stream is expected to give."""
    submitted: int = 0
    tried: int = 0
    found: int = 0
    last_find: int = 0
    waiting: int = 0
    pending: deque[tuple[Future[list[Case]], int]] = field(default_factory=deque)
    ready: deque[list[Case]] = field(default_factory=deque)

    @property
    def rate(self) -> float:
        return (self.found + 1) / (self.tried + 1)

    @property
    def expected(self) -> float:
        """The cases in hand, and those that the submitted seeds should bring."""
        return self.waiting + (self.submitted - self.tried) * self.rate


class Supply:
    """Serves the streams of one split."""

    def __init__(self, workers: Workers, rows: int) -> None:
        self.workers = workers
        self.remaining = rows
        self.streams: list[Stream] = []

    def cases(self, stream: Stream) -> Iterator[Case]:
        while True:
            self._top_up()
            while not stream.ready:
                if not stream.pending:
                    self._submit(stream, self._shortfall(stream))
                if not stream.pending[0][0].done():
                    wait([stream.pending[0][0], *self._running()], return_when=FIRST_COMPLETED)
                self._top_up()
            for case in stream.ready.popleft():
                stream.waiting -= 1
                yield case

    def drop(self, stream: Stream) -> None:
        self.streams.remove(stream)
        for future, _ in stream.pending:
            future.cancel()

    def _running(self) -> list[Future[list[Case]]]:
        return [unit for each in self.streams for unit, _ in each.pending if not unit.done()]

    def _shortfall(self, stream: Stream) -> float:
        return stream.portion * min(self.remaining, ROWS_AHEAD) - stream.expected

    def _top_up(self) -> None:
        for stream in self.streams:
            self._collect(stream)
        for _ in range(self.workers.backlog - len(self._running())):
            short = [each for each in self.streams if self._shortfall(each) >= 0.5]
            if not short:
                break
            soonest_empty = min(short, key=lambda each: each.expected / each.portion)
            if not self._worth_a_unit(soonest_empty):
                break
            self._submit(soonest_empty, self._shortfall(soonest_empty))

    def _worth_a_unit(self, stream: Stream) -> bool:
        """Refilling each row as it goes would make units too small for bulk samplers."""
        return self.remaining <= ROWS_AHEAD or self._shortfall(stream) >= stream.expected / 2

    def _submit(self, stream: Stream, cases: float) -> None:
        batch = strata_of(stream.subset, stream.tier)[stream.index].sampler.batch
        if stream.tried - stream.last_find > MOST_BARREN_BATCHES * batch:
            raise GridplanError(
                f"{stream.subset}/{stream.tier} has run out: its sampler found no task in "
                f"{stream.tried - stream.last_find:,} seeds"
            )
        wanted = int(min(cases, MOST_ROWS_A_UNIT) / stream.rate)
        size = max(1, batch // 32, min(batch, wanted))
        names = stream.subset, stream.tier, stream.index, stream.share, stream.key
        start, stream.submitted = stream.submitted, stream.submitted + size
        unit = self.workers.executor.submit(run_unit, *names, start, stream.submitted)
        stream.pending.append((unit, stream.submitted))

    def _collect(self, stream: Stream) -> None:
        while stream.pending and stream.pending[0][0].done():
            unit, stream.tried = stream.pending.popleft()
            if cases := unit.result():
                stream.ready.append(cases)
                stream.found += len(cases)
                stream.waiting += len(cases)
                stream.last_find = stream.tried
