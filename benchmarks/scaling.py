"""Whole commands, from one subset to a million rows."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import Figure, Finished, interleaved, program, ratio, run

GRIDPLAN = program("gridplan")
MAX_ROUNDS = 3
MILLION = "a million `route` rows"


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    rounds = min(rounds, MAX_ROUNDS)
    yield from _release(rounds, folder)
    yield from _million(rounds, folder)
    yield from _reading(folder)


def _release(rounds: int, folder: Path) -> Iterator[Figure]:
    def build(*arguments: object) -> float:
        return run([GRIDPLAN, "build", "--jobs", 2, *arguments], folder).seconds

    geo, carcassonne = interleaved(
        rounds, lambda: build("--subset", "geo"), lambda: build("--subset", "carcassonne")
    )
    yield Figure("building `geo`", geo, "s", "under 30")
    yield Figure("building `carcassonne`", carcassonne, "s", "under 40")


def _million(rounds: int, folder: Path) -> Iterator[Figure]:
    memory = []

    def build(rows: int, jobs: int, out: str) -> Finished:
        size = "--subset", "route", "--train", rows
        return run([GRIDPLAN, "build", *size, "--jobs", jobs, "--out", out], folder)

    def alone() -> float:
        done = build(10**6, 1, "million")
        memory.append(done.megabytes)
        return done.seconds

    def side_by_side() -> float:
        """The time for each of two builds that share nothing: what a second core is worth here."""
        began = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda out: build(10**6, 1, out), ("left", "right")))
        return (time.perf_counter() - began) / 2

    tenth, two, one, ideal = interleaved(
        rounds,
        lambda: build(10**5, 2, "tenth").seconds,
        lambda: build(10**6, 2, "million").seconds,
        alone,
        side_by_side,
    )
    yield ratio(f"{MILLION}, time against 100,000", two, tenth, "at most 12")
    yield ratio(f"{MILLION}, one job's time against two jobs'", one, two, "1.6")
    yield ratio("the same gain for two independent builds", one, ideal, "")
    yield Figure(f"{MILLION}, memory in one process", memory, "MB", "under 1,000")


def _reading(folder: Path) -> Iterator[Figure]:
    done = run([GRIDPLAN, "verify", "million", "--jobs", 2], folder)
    yield Figure("verifying them, memory", [done.megabytes], "MB", "", f"{done.seconds:.0f} s")
    few = GRIDPLAN, "eval", "--baseline", "solver", "--split", "train", "-n", 20
    large, small = (run([*few, *more], folder).megabytes for more in (("--dataset", "million"), ()))
    basis = f"{small:.0f} MB on the release"
    yield Figure("evaluating 20 of them, memory", [large], "MB", "", basis)
