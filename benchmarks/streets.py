"""The costs of `streets`: proving, a tool call, grading and building.

A proof starts from the spec. DIDP uses its CABS solver.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.grading import slowest
from benchmarks.measuring import Figure, cpu_seconds, interleaved, program, ratio, run
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import read_task
from gridplan._grading.registry import rules_of
from gridplan._grading.tools import ToolSession
from gridplan_builder._tasks.maker import maker_of
from tests.support.oracles.streets import earliest_by_didp, fastest_by_networkx, turn_graph

Row = dict[str, Any]


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    rows = list(open_dataset().rows("streets", "dev"))

    def at(tier: str, level: int) -> list[Row]:
        return [row for row in rows if (row["tier"], row["difficulty"]) == (tier, level)]

    # At level 10, DIDP needs minutes.
    for level in (3, 5, 7, 9):
        yield _proving(min(rounds, 3), at("errands", level), "DIDP", earliest_by_didp)
    yield _proving(
        rounds, at("drive", 10), "networkx", lambda it: fastest_by_networkx(turn_graph(it))
    )
    top = at("drive", 10) + at("errands", 10)
    calls = [max(map(_slowest_call, top)) for _ in range(rounds)]
    yield Figure("the largest tool call at level 10", calls, "ms", "under 1")
    tier, times = slowest(rounds, top, "tier")
    yield Figure(f"grading at level 10, in the slower tier, `{tier}`", times, "ms", "under 2")

    def build() -> float:
        shutil.rmtree(folder / "built", ignore_errors=True)
        words = "build", "--jobs", 2, "--out", "built", "--subset=streets"
        return run([program("gridplan"), *words], folder).seconds

    yield Figure("building `streets`", [build() for _ in range(min(rounds, 3))], "s", "at most 60")


def _proving(rounds: int, rows: list[Row], name: str, peer: Callable[[Any], object]) -> Figure:
    """Both sides start from the spec, so both build their own tables or graph."""
    kind = rows[0]["kind"]
    specs, optima = ([json.loads(row[it]) for row in rows] for it in ("spec", "optimum"))

    def timed(solve: Callable[[Any], object]) -> float:
        found: list[object] = []
        seconds = cpu_seconds(lambda: found.extend(map(solve, specs)))
        assert found == optima
        return seconds

    def ours(spec: Any) -> object:
        return maker_of(kind).solve(rules_of(kind).parse(spec)).optimum

    # Both load their libraries before the clock starts.
    assert ours(specs[0]) == peer(specs[0])
    times, peers = interleaved(rounds, lambda: timed(ours), lambda: timed(peer))
    work = f"proving `{rows[0]['tier']}` at level {rows[0]['difficulty']}, time against {name}'s"
    return ratio(work, times, peers, "at most 1")


def _slowest_call(row: Row, repeats: int = 20) -> float:
    """The reference lookups ask for as much as a call may."""
    problem, tools = read_task(row).problem, rules_of(row["kind"]).tools

    def milliseconds(name: str, text: str) -> float:
        sessions = [ToolSession(tools, problem) for _ in range(repeats)]
        return 1000 * cpu_seconds(lambda: [it.call(name, text) for it in sessions]) / repeats

    turns = maker_of(row["kind"]).tool_view.lookups(problem)
    return max(milliseconds(name, json.dumps(given)) for turn in turns for name, given in turn)
