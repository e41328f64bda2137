"""Workers in this process, a pool or a cluster, and keeping them ahead of the rows being mixed.

Each stratum is an endless stream of seeds, read in order. How the stream is cut into units, and
who runs them, changes the speed and never the rows.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from gridplan import GridplanError
from gridplan._data.garbage import fewer_collections
from gridplan._data.splits import SPLITS
from gridplan._extras import needs_extra
from gridplan._grading.grading import score
from gridplan_builder._sampling.strata import Stratum, seed_range, variant_of
from gridplan_builder._sampling.subsets import Levels, strata_of
from gridplan_schema._validation import validator
from .recipe import TierPlan
from .tables import RowRef, Table, table_of

T = TypeVar("T")
UNITS_A_WORKER = 4
CONNECT_SECONDS = 10


class Workers(NamedTuple):
    executor: Executor
    backlog: int
    """How many units to keep submitted, so that no worker waits and few results pile up."""

    def map(self, work: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Results in order. Unlike `Executor.map`, it reads `jobs` no further than the backlog."""
        pending: deque[Future[T]] = deque()
        for job in jobs:
            pending.append(self.executor.submit(work, *job))
            if len(pending) > self.backlog:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _Inline(Executor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


INLINE = Workers(_Inline(), 0)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def start_workers(jobs: int, scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler is not None:
        with _cluster(scheduler) as workers:
            yield workers
    elif jobs == 1:
        yield INLINE
    else:
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            yield Workers(pool, UNITS_A_WORKER * jobs)
        except BrokenExecutor:
            raise GridplanError(
                "a worker process died, perhaps for lack of memory; try fewer --jobs"
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends this worker if the parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    with needs_extra("dask", "--scheduler"):
        from distributed import Client, KilledWorker
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GridplanError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise GridplanError(
                f"the scheduler at {address} has no workers; start one with `dask worker {address}`"
            ) from None
        _check_versions(client)
        threads = sum(client.nthreads().values())
        try:
            yield Workers(client.get_executor(pure=False), UNITS_A_WORKER * threads)
        except KilledWorker:
            raise GridplanError(
                f"workers of {address} keep dying on one unit of work; see their logs"
            ) from None


def _check_versions(client: Any) -> None:
    from importlib.metadata import version

    for worker, found in client.run(version, "gridplan", on_error="return").items():
        if found != version("gridplan"):
            has = f"gridplan {found}" if isinstance(found, str) else "no gridplan"
            raise GridplanError(
                f"the worker {worker} has {has}; install gridplan {version('gridplan')} there"
            )


ROWS_AHEAD = 48_000
MAX_ROWS_A_UNIT = 2048
MAX_EMPTY_BATCHES = 2000
# A deep search holds about this many objects, and none in a cycle.
OBJECTS_BETWEEN_COLLECTIONS = 2_000_000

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
            if not (fits_schema(row) and score(row, row["answer"])):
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
        self.streams.remove(stream)
        for future, _ in stream.pending:
            future.cancel()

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
