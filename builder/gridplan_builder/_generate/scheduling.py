"""Keeping workers ahead of the rows being mixed.

Each stratum is an endless stream of seeds, read in order. How the stream is cut into units, and
who runs them, changes the speed and never the rows.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from gridplan import GridplanError
from gridplan._data.garbage import fewer_collections
from gridplan._data.splits import SPLITS
from gridplan._grading.grading import own_answer_error
from gridplan_builder._sampling.strata import Stratum, seed_range, variant_of
from gridplan_builder._sampling.subsets import Levels, strata_of
from gridplan_builder._tasks.search import OBJECTS_BETWEEN_COLLECTIONS
from gridplan_schema._validation import validator
from .recipe import TierPlan
from .tables import RowRef, Table, table_of
from .workers import Workers

ROWS_AHEAD = 48_000
MAX_ROWS_A_UNIT = 2048
MAX_EMPTY_BATCHES = 2000

Found = tuple[list[bytes], Table]
"""Fingerprints, and their rows."""


def run_unit(
    subset: str,
    tier: str,
    levels: Levels,
    index: int,
    share: str,
    key: bytes,
    start: int,
    stop: int,
) -> Found:
    """The unit of work. It is pure, so a lost one can simply run again."""
    strata = strata_of(subset, tier, levels)
    batch = seed_range(key, variant_of(strata, index), start, stop)
    with fewer_collections(OBJECTS_BETWEEN_COLLECTIONS):
        samples = list(strata[index].sampler.sample(strata[index], tier, batch, share))
        rows, fits_schema = [row for _, row in samples], validator("row")
        for row in rows:
            if own_answer_error(row) or not fits_schema(row):
                raise RuntimeError(f"{subset}/{tier} made a bad row from the seed {row['seed']}")
        return [mark for mark, _ in samples], table_of(rows)


def max_failed_seeds(stratum: Stratum, share: str) -> int:
    """How many seeds in a row may bring no task."""
    tenths = SPLITS[share].tenths
    return stratum.patience * 10 // tenths or MAX_EMPTY_BATCHES * stratum.sampler.batch


def no_task_found(where: str, stratum: Stratum, seeds: int) -> GridplanError:
    remedy = "; loosen that level's parameters, or name fewer filters" if stratum.patience else ""
    return GridplanError(
        f"{where} has run out: its sampler found no task of difficulty {stratum.difficulty} in "
        f"{seeds:,} seeds{remedy}"
    )


@dataclass(eq=False)
class SeedStream:
    subset: str
    tier: TierPlan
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
    pending: deque[tuple[Future[Found], int]] = field(default_factory=deque)
    ready: deque[Found] = field(default_factory=deque)

    @property
    def rate(self) -> float:
        return (self.found + 1) / (self.tried + 1)

    @property
    def expected(self) -> float:
        """The rows in hand, and those that the submitted seeds should bring."""
        return self.waiting + (self.submitted - self.tried) * self.rate


class Scheduler:
    """Serves the streams of one split."""

    def __init__(self, workers: Workers, rows: int) -> None:
        self.workers = workers
        self.remaining = rows
        self.streams: list[SeedStream] = []

    def found(self, stream: SeedStream) -> Iterator[tuple[bytes, RowRef]]:
        while True:
            self._top_up()
            while not stream.ready:
                if not stream.pending:
                    self._submit(stream, self._shortfall(stream))
                if not stream.pending[0][0].done():
                    wait([stream.pending[0][0], *self._running()], return_when=FIRST_COMPLETED)
                self._top_up()
            marks, table = stream.ready.popleft()
            for index, mark in enumerate(marks):
                stream.waiting -= 1
                yield mark, (table, index)

    def drop(self, stream: SeedStream) -> None:
        """Its few pending units run on, since loky cannot shut down past a cancelled one."""
        self.streams.remove(stream)

    def _running(self) -> list[Future[Found]]:
        return [unit for each in self.streams for unit, _ in each.pending if not unit.done()]

    def _shortfall(self, stream: SeedStream) -> float:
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

    def _worth_a_unit(self, stream: SeedStream) -> bool:
        """Refilling each row as it goes would make units too small for bulk samplers."""
        return self.remaining <= ROWS_AHEAD or self._shortfall(stream) >= stream.expected / 2

    def _submit(self, stream: SeedStream, rows: float) -> None:
        stratum, failed_seeds = stream.tier.strata[stream.index], stream.tried - stream.last_find
        if failed_seeds > max_failed_seeds(stratum, stream.share):
            raise no_task_found(f"{stream.subset}/{stream.tier.name}", stratum, failed_seeds)
        batch = stratum.sampler.batch
        wanted = int(min(rows, MAX_ROWS_A_UNIT) / stream.rate)
        size = max(1, batch // 32, min(batch, wanted))
        source = stream.subset, stream.tier.name, stream.tier.levels, stream.index
        seeds = stream.key, stream.submitted, stream.submitted + size
        unit = self.workers.executor.submit(run_unit, *source, stream.share, *seeds)
        stream.submitted += size
        stream.pending.append((unit, stream.submitted))

    def _collect(self, stream: SeedStream) -> None:
        while stream.pending and stream.pending[0][0].done():
            unit, stream.tried = stream.pending.popleft()
            marks, table = unit.result()
            if marks:
                stream.ready.append((marks, table))
                stream.found += len(marks)
                stream.waiting += len(marks)
                stream.last_find = stream.tried
