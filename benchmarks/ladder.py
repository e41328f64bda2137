"""The ladder's costs: proving a tour, grading at the top level, building and the wheel.

A proof runs from the cost matrix to a proved order. CP-SAT uses its circuit constraint and one
worker. Grading has no cache, and takes a correct answer with the keyword essay.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.grading import slowest
from benchmarks.measuring import (
    ROOT,
    Figure,
    cpu_seconds,
    first_release,
    interleaved,
    program,
    ratio,
    run,
)
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import read_task
from gridplan_builder._kinds.geo.tour.maker import stops
from gridplan_builder._kinds.geo.tour.solver import cheapest_order
from tests.support.oracles.stops import tour_by_cp_sat

MAX_ROUNDS = 3
LATER = "play", "streets"


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    top = [row for row in open_dataset().rows("ladder", "dev") if row["difficulty"] == 10]
    tier, times = slowest(rounds, top, "tier")
    yield Figure(f"grading at level 10, in the slowest tier, `{tier}`", times, "ms", "under 5")
    rounds = min(rounds, MAX_ROUNDS)
    yield _proving(rounds, [row for row in top if row["tier"] == "tour"])
    yield from _building(rounds, folder)
    run([sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT], folder)
    yield Figure("the wheel", [next(folder.glob("*.whl")).stat().st_size / 1e6], "MB", "under 6")


def _proving(rounds: int, rows: list[dict[str, str]]) -> Figure:
    tables = [stops(read_task(row).problem).costs for row in rows]
    optima = [json.loads(row["optimum"]) for row in rows]

    def peer() -> None:
        assert [tour_by_cp_sat(costs.tolist()) for costs in tables] == optima

    ours, peers = interleaved(
        rounds,
        lambda: cpu_seconds(lambda: list(map(cheapest_order, tables))),
        lambda: cpu_seconds(peer),
    )
    return ratio("proving the tours of level 10, time against CP-SAT's", ours, peers, "at most 1")


def _building(rounds: int, folder: Path) -> Iterator[Figure]:
    def build(command: list[object], *chosen: str) -> float:
        shutil.rmtree(folder / "built", ignore_errors=True)
        return run([*command, "build", "--jobs", 2, "--out", "built", *chosen], folder).seconds

    first, ours = first_release(folder), partial(build, [program("gridplan")])
    others = (
        f"--subset={name}" for name in open_dataset().manifest["subsets"] if name not in LATER
    )
    run([*first, "build", "--help"], folder)
    measures = partial(ours, *others), partial(build, first), partial(ours, "--subset=play")
    single, peers, play = interleaved(rounds, *measures)
    work = "the default build without `play` and `streets`, time against the first release's"
    yield ratio(work, single, peers, "at most 3")
    yield Figure("building `play`", play, "s", "at most 60")
