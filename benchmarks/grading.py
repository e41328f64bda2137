"""Scoring raw replies. Rows come round too seldom for any cache of ours to hold them."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import gridplan
from benchmarks.building import peer_dataset
from benchmarks.measuring import Figure, cpu_seconds, interleaved, rates, ratios
from gridplan._data import open_dataset
from gridplan_builder import make_task
from gridplan_builder._tasks import maker_of

WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}
PEER_CELLS = {".": "O", "#": "X", "S": "*", "G": "#"}
TURNED = str.maketrans("UDLR", "LRUD")
PREAMBLE = "The direct way is blocked, so I go round the walls.\n"


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    yield _routes(rounds, "route", 5, 100)
    yield _routes(rounds, "route-large", 31, 40)
    for subset in ("geo", "carcassonne"):
        yield from _json_kinds(rounds, subset)


def _other_routes(subset: str, side: int) -> Iterator[tuple[dict[str, Any], list[str], str]]:
    """Boards with a second shortest route. A longer one would cost the peer a second replay."""
    for row in open_dataset().rows(subset, "train"):
        spec = json.loads(row["spec"])
        if len(spec["board"]) == side:
            turned = ["".join(column) for column in zip(*spec["board"], strict=True)]
            route = make_task("route-v1", spec | {"board": turned})["answer"].translate(TURNED)
            if route != row["answer"]:
                yield row, spec["board"], route


def _routes(rounds: int, subset: str, side: int, repeats: int) -> Figure:
    from reasoning_gym.utils import extract_answer

    peer, our_cases, peer_cases = peer_dataset(side, 1), [], []
    for row, board, route in _other_routes(subset, side):
        reference, other = (
            " ".join(map(WORDS.__getitem__, each)) for each in (row["answer"], route)
        )
        matrix = [[PEER_CELLS[cell] for cell in line] for line in board]
        our_cases.append((row, f"{PREAMBLE}<answer>{route}</answer>"))
        entry = {"answer": reference, "metadata": {"matrix": matrix}}
        peer_cases.append((entry, f"{PREAMBLE}<answer>{other}</answer>"))
    our_cases, peer_cases, count = (
        our_cases * repeats,
        peer_cases * repeats,
        len(our_cases) * repeats,
    )

    def ours() -> None:
        assert sum(gridplan.score(row, reply) for row, reply in our_cases) == count

    def peers() -> None:
        assert sum(peer.score_answer(extract_answer(r), entry) for entry, r in peer_cases) == count

    found = interleaved(
        rounds, lambda: count / cpu_seconds(ours), lambda: count / cpu_seconds(peers)
    )
    work = f"scoring {side}x{side}, against reasoning-gym"
    return Figure(work, ratios(*found), "times", "2", rates(*found))


def _json_kinds(rounds: int, subset: str) -> Iterator[Figure]:
    """A right answer under a page of keywords, which is the most work for the rubric."""
    rows = list(open_dataset().rows(subset, "train"))
    medians = defaultdict(list)
    for _ in range(rounds):
        times = defaultdict(list)
        for row in rows:
            reply = f"{maker_of(row['kind']).essay}\n<answer>{row['answer']}</answer>"
            began = time.thread_time()
            gridplan.grade(row, reply)
            times[row["kind"]].append(1000 * (time.thread_time() - began))
        times[subset] = [each for kind in times.values() for each in kind]
        for name, each in times.items():
            medians[name].append(median(each))
    yield Figure(f"grading a `{subset}` reply, median", medians.pop(subset), "ms", "under 1")
    slowest = max(medians, key=lambda kind: median(medians[kind]))
    yield Figure(f"its slowest kind, `{slowest}`", medians[slowest], "ms", "under 1")
