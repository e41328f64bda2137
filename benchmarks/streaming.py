"""What a fresh row costs, against a rollout through verifiers and reasoning-gym's generator."""

import sys
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import reasoning_gym

from benchmarks.evaluating import FEW, MANY, vf_eval
from benchmarks.measuring import Figure, cpu_seconds, interleaved, ratios, rounded, run
from gridplan_builder import stream
from tests.support.chat_server import chat_server

# The most that a row may cost, in rollouts.
TARGETS = {"route": 1, "terrain": 1, "tour": 10, "rescue": 10, "carcassonne": 10}
LEVELS = range(1, 7)
ROWS = 100
MAX_ROUNDS = 3
DRAINING = """
import collections, itertools, sys, gridplan_builder
rows = gridplan_builder.stream(tiers="route", difficulty=(1, 2))
collections.deque(itertools.islice(rows, int(sys.argv[1])), maxlen=0)
"""


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    places = [(tier, level) for tier in TARGETS for level in LEVELS]
    with chat_server("<answer>RRDD</answer>", record=False) as server:

        def rollout() -> float:
            few, many = (run(vf_eval(server.url, n), folder).cpu_seconds for n in (FEW, MANY))
            return (many - few) / (MANY - FEW)

        run(vf_eval(server.url, FEW), folder)
        measures = (partial(_row, *place) for place in places)
        rollouts, mazes, *found = interleaved(min(rounds, MAX_ROUNDS), rollout, _maze, *measures)
    costs = dict(zip(places, found, strict=True))
    for tier, target in TARGETS.items():
        dearest = max((costs[tier, level] for level in LEVELS), key=median)
        levels = ", ".join(_ms(costs[tier, level]) for level in LEVELS)
        work = f"a `{tier}` row at its dearest level up to 6, CPU against a rollout"
        basis = f"by level {levels} ms; a rollout {_ms(rollouts)} ms"
        yield Figure(work, ratios(dearest, rollouts), "times", f"at most {target}", basis)
    ours, work = (
        costs["route", 6],
        "a `route` row of level 6, CPU against reasoning-gym's 23x23 board",
    )
    yield Figure(work, ratios(ours, mazes), "times", "", f"{_ms(ours)} against {_ms(mazes)} ms")
    small, large = (
        run([sys.executable, "-c", DRAINING, n], folder).megabytes for n in (10**4, 10**6)
    )
    yield Figure(
        "a million streamed rows, memory", [large], "MB", "flat", f"{rounded(small)} MB on 10,000"
    )


def _row(tier: str, level: int) -> float:
    next(rows := stream(tiers=tier, difficulty=level))
    return cpu_seconds(lambda: deque(islice(rows, ROWS), maxlen=0)) / ROWS


def _maze() -> float:
    """Its boards meet no filter, and need not even have a route."""
    sides = {f"{end}_{side}": 23 for end in ("min", "max") for side in ("rows", "cols")}
    boards = reasoning_gym.create_dataset("shortest_path", size=1000, seed=0, **sides)
    return cpu_seconds(lambda: deque(boards, maxlen=0)) / len(boards)


def _ms(seconds: list[float]) -> str:
    return rounded(1000 * median(seconds))
