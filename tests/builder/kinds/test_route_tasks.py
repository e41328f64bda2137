"""The route subsets against oracles that share no code with the samplers or the grader."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from gridplan_builder import make_task
from gridplan_builder._tasks.baselines import baseline_scores, by_tier
from tests.support.building import dealt, route_recipe, rows_of

STEPS = {"U": -1, "D": 1, "L": -1j, "R": 1j}


def read(row):
    """Free cells, start and goal, as complex numbers."""
    board = json.loads(row["spec"])["board"]
    cells = {r + c * 1j: x for r, line in enumerate(board) for c, x in enumerate(line) if x != "#"}
    return frozenset(cells), *(next(at for at in cells if cells[at] == x) for x in "SG")


def manhattan(one, other):
    return abs((one - other).real) + abs((one - other).imag)


def greedy_can_reach(free, here, goal):
    options = [here + step for step in STEPS.values() if here + step in free]
    nearest = min((manhattan(each, goal) for each in options), default=None)
    return here == goal or any(
        greedy_can_reach(free - {here}, each, goal)
        for each in options
        if manhattan(each, goal) == nearest
    )


def most_solved_by_one_string(boards, max_moves):
    """Exact: every string is followed until too few walkers are left to beat the best."""
    best, level = 0, {(0, tuple((index, board[1]) for index, board in enumerate(boards)))}
    for _ in range(max_moves):
        following = set()
        for solved, walkers in level:
            for step in STEPS.values():
                moved = [(i, at + step) for i, at in walkers if at + step in boards[i][0]]
                alive = tuple((i, at) for i, at in moved if at != boards[i][2])
                following.add((solved + len(moved) - len(alive), alive))
        best = max([best, *(solved for solved, _ in following)])
        level = {state for state in following if state[0] + len(state[1]) > best}
    return best


@cache
def route(seed):
    if seed is None:
        return {split: rows_of(None, "route", split) for split in ("train", "dev")}
    return dealt(route_recipe(1024, 128, seed))


def test_tiers_are_what_they_claim():
    for row in route(None)["train"] + route(None)["dev"]:
        free, start, goal = read(row)
        straight = manhattan(start, goal) == int(row["optimum"])
        tier = "direct" if straight else "detour" if greedy_can_reach(free, start, goal) else "trap"
        assert row["tier"] == tier


@pytest.mark.parametrize("subset", ["route", "route-large"])
def test_optima_match_scipy(subset):
    for row in rows_of(None, subset)[:128]:
        free, start, goal = read(row)
        cells = list(free)
        touching = abs(np.subtract.outer(cells, cells)) == 1
        lengths = shortest_path(touching, unweighted=True, indices=cells.index(start))
        assert lengths[cells.index(goal)] == int(row["optimum"]) == len(row["answer"])


def test_the_release_has_the_promised_mix():
    for split, size in (("train", 1024), ("dev", 128)):
        rows = route(None)[split]
        tiers = Counter(row["tier"] for row in rows)
        assert (len(rows), tiers["direct"]) == (size, size // 8) and tiers["trap"] >= size // 2
        assert {int(row["optimum"]) for row in rows} == set(range(3, 15))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [None, 1, 2, 3, 4, 5])
def test_baselines_stay_low_on_any_seed(seed):
    rows = route(seed)
    scores = by_tier(baseline_scores(rows["dev"], rows["train"]))["all"]
    exact = most_solved_by_one_string([read(row) for row in rows["dev"]], 24) / 128
    assert 0 < scores["best fixed string"] == exact <= 0.08
    assert 0 < scores["better L-route"] <= 0.13
    assert 0 < scores["greedy walker"] <= 0.5
    assert 0 < scores["reused train answer"] <= 0.2


def test_no_dev_answer_is_a_train_answer_from_the_same_start():
    train, dev = (
        {(read(row)[1], row["answer"]) for row in route(None)[split]} for split in ("train", "dev")
    )
    assert not train & dev


def test_every_large_board_needs_a_detour_and_longer_ones_are_harder():
    rows = rows_of(None, "route-large", "train") + rows_of(None, "route-large", "dev")
    lengths = {}
    for row in rows:
        board = json.loads(row["spec"])["board"]
        assert row["tier"] == f"{len(board)}x{len(board[0])}"
        assert int(row["optimum"]) > manhattan(*read(row)[1:])
        lengths.setdefault((row["tier"], row["difficulty"]), []).append(int(row["optimum"]))
    assert len(lengths) == 4 * 5
    for (tier, difficulty), found in lengths.items():
        assert max(found) < min(lengths.get((tier, difficulty + 1), [1000]))


@pytest.mark.slow
def test_depth_first_search_follows_the_longest_corridor_to_its_end():
    bends = ("#" * 1022 + ".", "." + "#" * 1022)
    board = [bends[row // 2 % 2] if row % 2 else "." * 1023 for row in range(1023)]
    board[0], board[-1] = "S" + board[0][1:], board[-1][:-1] + "G"
    row = make_task("route-v1", {"board": board, "max_moves": 600_000})
    assert baseline_scores([row])[0].scores["backing walker"] == 1
