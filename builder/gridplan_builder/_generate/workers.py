"""Where units of work run: in this process, in a pool of processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from gridplan import GridplanError
from gridplan._extras import needs_extra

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
