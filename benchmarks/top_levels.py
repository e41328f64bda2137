"""The stream at levels 7 to 10: what a row costs, and whether a trainer waits for it."""

import json
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.measuring import Figure, python_of, rounded, run
from gridplan_builder import stream

EARLIER_RELEASE = "39d97bf"
ROWS = 32
STEPS, STEP_SECONDS, BATCH = 4, 30, 64
DRAWING = """
import collections, itertools, json, pathlib, sys, time, gridplan_builder
def seconds(tier, level, count=int(sys.argv[1])):
    next(rows := gridplan_builder.stream(tiers=tier, difficulty=level))
    began = time.process_time()
    collections.deque(itertools.islice(rows, count), maxlen=0)
    return (time.process_time() - began) / count
tiers = "route", "terrain", "tour", "rescue", "carcassonne"
costs = {tier: [seconds(tier, level) for level in range(7, 11)] for tier in tiers}
pathlib.Path("costs.json").write_text(json.dumps(costs))
"""


def figures(_rounds: int, folder: Path) -> Iterator[Figure]:
    """One round, since the earlier release takes minutes."""

    def costs(python: list[object]) -> dict[str, list[float]]:
        run([*python, "-c", DRAWING, ROWS], folder)
        return dict(json.loads((folder / "costs.json").read_text()))

    ours, earlier = costs([sys.executable]), costs(python_of(EARLIER_RELEASE, folder))
    for tier, own in ours.items():
        basis = f"by level {_ms(own)} against {_ms(earlier[tier])} ms"
        work = f"`{tier}` at levels 7 to 10, CPU against {EARLIER_RELEASE}"
        yield Figure(work, [sum(own) / sum(earlier[tier])], "times", "", basis)
    total, earlier_total = (sum(map(sum, each.values())) for each in (ours, earlier))
    yield Figure("all five tiers", [total / earlier_total], "times", "at most 0.333")
    work = f"the wait for {BATCH} rows after a step of {STEP_SECONDS} s, with `jobs=2`"
    first, *waits = _waits()
    yield Figure(work, waits, "s", "none", f"the first batch takes {rounded(first)} s")


def _waits() -> Iterator[float]:
    rows = stream(difficulty=(7, 10), jobs=2)
    for step in range(STEPS + 1):
        time.sleep(STEP_SECONDS if step else 0)
        began = time.perf_counter()
        list(islice(rows, BATCH))
        yield time.perf_counter() - began
    rows.close()


def _ms(seconds: list[float]) -> str:
    return ", ".join(rounded(1000 * each) for each in seconds)
