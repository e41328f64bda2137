"""Scoring raw replies, in groups of eight to a task as trainers do.

A row recurs too seldom to stay cached, so each group pays for reading its task.
Both graders get the same boards. Each reply is a shortest route other than the reference answer.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import gridplan
from benchmarks.building import peer_dataset
from benchmarks.measuring import Figure, cpu_seconds, interleaved, rates, ratios
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import _task
from gridplan_builder import make_task
from gridplan_builder._tasks.maker import maker_of

WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}
PEER_CELLS = {".": "O", "#": "X", "S": "*", "G": "#"}
TURNED = str.maketrans("UDLR", "LRUD")
GROUP = 8
PREAMBLE = "The direct way is blocked, so I go round the walls.\n"


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    yield _routes(rounds, "route", 5, 12)
    yield _routes(rounds, "route-large", 31, 5)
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
        entry = {"answer": reference, "metadata": {"matrix": matrix}}
        for number in range(GROUP):
            preamble = f"Try {number}. {PREAMBLE}"
            our_cases.append((row, f"{preamble}<answer>{route}</answer>"))
            peer_cases.append((entry, f"{preamble}<answer>{other}</answer>"))
    assert len(our_cases) > GROUP * _task.cache_parameters()["maxsize"]
    our_cases *= repeats
    peer_cases *= repeats
    count = len(our_cases)

    def ours() -> None:
        assert sum(gridplan.score(row, reply) for row, reply in our_cases) == count

    def peers() -> None:
        assert sum(peer.score_answer(extract_answer(r), entry) for entry, r in peer_cases) == count

    found = interleaved(
        rounds, lambda: count / cpu_seconds(ours), lambda: count / cpu_seconds(peers)
    )
    work = f"scoring {side}x{side} in groups of {GROUP}, against reasoning-gym"
    return Figure(work, ratios(*found), "times", "1", rates(*found))


def grading_times(rounds: int, groups: Mapping[str, Sequence[Any]]) -> dict[str, list[float]]:
    """Each group's median in each round, in milliseconds. The reply is a right answer under a page
    of keywords, which is the most work for the rubric."""

    def once(row: Any) -> float:
        reply = f"{maker_of(row['kind']).essay or ''}\n<answer>{row['answer']}</answer>"
        _task.cache_clear()
        began = time.thread_time()
        gridplan.grade(row, reply)
        return 1000 * (time.thread_time() - began)

    found = [[median(map(once, rows)) for rows in groups.values()] for _ in range(rounds)]
    return dict(zip(groups, map(list, zip(*found, strict=True)), strict=True))


def slowest(rounds: int, rows: Sequence[Any], field: str) -> tuple[str, list[float]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[field]].append(row)
    return max(grading_times(rounds, groups).items(), key=lambda each: median(each[1]))


def _json_kinds(rounds: int, subset: str) -> Iterator[Figure]:
    rows = list(open_dataset().rows(subset, "train"))
    times = grading_times(rounds, {subset: rows})[subset]
    yield Figure(f"grading a `{subset}` reply, median", times, "ms", "under 1")
    kind, times = slowest(rounds, rows, "kind")
    yield Figure(f"its slowest kind, `{kind}`", times, "ms", "under 1")
