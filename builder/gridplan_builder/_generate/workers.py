"""Where work runs: in this process, in a pool of others, or on a Dask cluster."""

import os
import signal
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from typing import Any, Generic, NamedTuple, TypeVar

from gridplan import GridplanError
from gridplan._extras import needs_extra

K = TypeVar("K", bound=Hashable)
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
        pool = _process_pool(jobs)
        try:
            with _naming_dead_workers():
                yield Workers(pool, UNITS_A_WORKER * jobs)
        finally:
            pool.shutdown(kill_workers=True)


def _process_pool(jobs: int) -> Any:
    """loky neither forks a trainer that uses CUDA, nor runs its script again as `spawn` would."""
    from loky import ProcessPoolExecutor

    # A deep search makes a worker grow, which loky would report as a leak.
    env = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}
    return ProcessPoolExecutor(jobs, initializer=_follow_parent, initargs=(os.getpid(),), env=env)


def _follow_parent(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher stands between the two processes.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _naming_dead_workers() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise GridplanError(
            "a worker process died, perhaps for lack of memory; try fewer jobs"
        ) from None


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


RESULTS_AHEAD = 1024


class Prefetcher(Generic[K, T]):
    """Keeps other processes working on the next keys, also while nobody asks for a result.

    Few calls are submitted at a time, since Python waits for all of those when it exits.
    """

    def __init__(self, work: Callable[[K], T], jobs: int) -> None:
        self._work, self._jobs, self._pool = work, jobs, _process_pool(jobs)
        self._lock = threading.RLock()
        self._keys: Iterator[K] = iter(())
        self._queue = deque[tuple[K, Future[T]]]()
        self._kept: dict[K, Future[T]] = {}
        self._running = 0

    def follow(self, keys: Iterator[K]) -> None:
        """Changes the endless sequence of keys. Work on a key that comes again is not repeated."""
        with self._lock:
            self._keys, self._kept, self._queue = keys, dict(self._queue), deque()
            self._fill()

    def take(self) -> T:
        """The result for the next key."""
        with _naming_dead_workers():
            with self._lock:
                if not self._queue:
                    self._add()
                _, future = self._queue.popleft()
                self._fill()
            return future.result()

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _fill(self) -> None:
        # A pool that is broken or shut down refuses work. `take` reports that.
        with suppress(RuntimeError):
            while len(self._queue) < RESULTS_AHEAD and self._running < 2 * self._jobs:
                self._add()

    def _add(self) -> None:
        if (key := next(self._keys)) in self._kept:
            self._queue.append((key, self._kept.pop(key)))
            return
        future = self._pool.submit(self._work, key)
        self._queue.append((key, future))
        self._running += 1
        # The reference is weak, so that the work stops when nobody holds the prefetcher.
        finished = weakref.WeakMethod(self._finished)
        future.add_done_callback(lambda _: (method := finished()) and method())

    def _finished(self) -> None:
        with self._lock:
            self._running -= 1
            self._fill()
