"""Building boards that need a detour, on one core, beside reasoning-gym's `shortest_path`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measuring import Figure, cpu_seconds, interleaved, rates, ratios
from gridplan_builder._dataset.writing import build
from gridplan_builder._generate.recipe import load_recipe

# The side, our subset and tiers, our rows, the peer's tasks, and the target.
CASES = (
    (5, "route", {"detour": 5, "trap": 9}, 100_000, 40_000, 5),
    (15, "route-large", {"15x15": 1}, 30_000, 10_000, 2),
    (31, "route-large", {"31x31": 1}, 15_000, 3_000, 2),
)


def peer_dataset(side: int, size: int) -> Any:
    import reasoning_gym

    shape = dict.fromkeys(("min_rows", "max_rows", "min_cols", "max_cols"), side)
    return reasoning_gym.create_dataset("shortest_path", size=size, seed=0, **shape)


def qualifying(dataset: Any) -> int:
    """Distinct, solvable boards that need a detour. The peer is not charged for this sorting."""
    boards = set()
    for entry in dataset:
        matrix, moves = entry["metadata"]["matrix"], entry["metadata"]["solution"]
        cells = "".join(map("".join, matrix))
        start, goal = (divmod(cells.index(mark), len(matrix)) for mark in "*#")
        if len(moves) > abs(start[0] - goal[0]) + abs(start[1] - goal[1]):
            boards.add(cells)
    return len(boards)


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    for case in CASES:
        yield from _compare(rounds, folder, *case)


def _compare(
    rounds: int,
    folder: Path,
    side: int,
    subset: str,
    tiers: dict[str, int],
    rows: int,
    tasks: int,
    target: int,
) -> Iterator[Figure]:
    recipe = load_recipe(None, [subset], {"train": rows, "dev": 0})
    recipe["subsets"][subset]["tiers"] = tiers
    peer = peer_dataset(side, tasks)
    share = qualifying(peer) / tasks
    ours, raw = interleaved(
        rounds,
        lambda: rows / cpu_seconds(lambda: build(recipe, folder / "boards")),
        lambda: tasks / cpu_seconds(lambda: sum(1 for _ in peer)),
    )
    fit = [rate * share for rate in raw]
    work = f"building {side}x{side}, against reasoning-gym's"
    yield Figure(
        f"{work} qualifying boards", ratios(ours, fit), "times", f"{target}", rates(ours, fit)
    )
    yield Figure(
        f"{work} raw boards", ratios(ours, raw), "times", "1" * (side == 5), rates(ours, raw)
    )
