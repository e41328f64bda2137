"""Worked solutions: each statement is read back, and checked by code that shares none with it."""

import json
import re
from functools import cache
from itertools import pairwise, permutations

import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import has_turns
from gridplan._grading.registry import KINDS
from gridplan_builder._tasks.worked import LEFT_OUT, solved_chat
from tests.support.oracles.carcassonne import edge_scores, margins
from tests.support.oracles.ground import least_costs
from tests.support.oracles.stops import costs_between
from tests.support.rollouts import prompt_of

CELL = r"\((-?\d+),(-?\d+)\)"
LONGEST = 9500


@cache
def dev():
    source = open_dataset()
    # The ladder comes first, since the oracles do not know every rule of the ground in `geo`.
    return [
        row for subset in reversed(source.manifest["subsets"]) for row in source.rows(subset, "dev")
    ]


def worked(kind, levels=range(1, 11), tier=None, count=12):
    rows = [
        r
        for r in dev()
        if r["kind"] == kind and r["difficulty"] in levels and tier in (None, r["tier"])
    ]
    assert rows
    for row in rows[:count]:
        yield (
            row,
            json.loads(row["spec"]),
            solved_chat(row, reasoning=True)[-1]["content"].rpartition("<answer>")[0],
        )


def cells(text):
    return [(int(row), int(column)) for row, column in re.findall(CELL, text)]


@pytest.mark.parametrize("kind", KINDS.built_in)
def test_every_kind_s_working_is_bounded_and_solves(kind):
    top = max(row["difficulty"] for row in dev() if row["kind"] == kind)
    for _, _, text in (*worked(kind, count=4), *worked(kind, [top], count=4)):
        # Of an episode, this is the remark on its last turn alone.
        assert (70 if has_turns(kind) else 80) < len(text) <= LONGEST and "nan" not in text.split()


def test_a_wrong_answer_is_never_written():
    with pytest.raises(gridplan.TaskError, match="its own answer fails"):
        solved_chat(dev()[-1] | {"answer": "U"}, reasoning=False)


def test_a_route_s_frontiers_are_whole_and_its_moves_go_down_them():
    for row, spec, text in worked("route-v1", range(1, 7), "route"):
        grid = [line.replace("S", ".").replace("G", ".") for line in spec["board"]]
        start, goal = cells(text)[:2]
        assert [spec["board"][r][c] for r, c in (start, goal)] == ["S", "G"]
        free = [(r, c) for r, line in enumerate(grid) for c, mark in enumerate(line) if mark == "."]
        away = dict(
            zip(
                free,
                costs_between({"grid": grid, "neighbours": 4}, free)[free.index(goal)],
                strict=True,
            )
        )
        frontiers = {
            int(n): cells(listed) for n, listed in re.findall(r"(?m)^(\d+) from G: (.*)", text)
        }
        assert frontiers == {
            n: [at for at in free if away[at] == n] for n in range(1, int(row["optimum"]))
        }
        walk = cells(text.splitlines()[-1])
        assert [away[at] for at in walk] == list(reversed(range(int(away[start]))))


def test_a_long_search_says_what_it_leaves_out():
    [(_, _, text)] = worked("route-v1", [10], count=1)
    assert text.splitlines()[-2] == LEFT_OUT and text.endswith("and so on.\n")


@pytest.mark.slow
@pytest.mark.parametrize("tier", ["terrain", "basic"])
def test_dijkstra_settles_true_costs_in_order(tier):
    for row, spec, text in worked("grid-path-v1", range(1, 6), tier, 8):
        least = least_costs(spec)[tuple(spec["start"])]
        settled = [
            ((int(r), int(c)), float(cost))
            for r, c, cost in re.findall(rf"Settle {CELL} at ([\d.]+):", text)
        ]
        along = [
            ((int(r), int(c)), float(cost))
            for r, c, cost in re.findall(rf"{CELL} (\d+(?:\.\d+)?)", text.splitlines()[-1])
        ]
        assert settled and [cost for _, cost in settled] == sorted(cost for _, cost in settled)
        assert all(cost == pytest.approx(least[at], abs=0.0051) for at, cost in settled + along)
        assert ("frontier empties" in text) == (row["optimum"] == "null")


def trips(text, verb):
    found = re.findall(rf"(0(?:-\d+)+),? (?:which )?{verb} (\d+)", text)
    return [([int(each) for each in order.split("-")], int(value)) for order, value in found]


def test_a_tour_s_costs_bound_and_exchanges_are_true():
    for row, spec, text in worked("tour-v1", range(1, 7), count=24):
        costs = costs_between(spec, stops := cells(text.splitlines()[0]))
        assert sorted(stops) == sorted(map(tuple, [spec["base"], *spec["sites"]]))
        for here, line in re.findall(r"ways from (\d+): (.*)", text):
            assert all(
                costs[int(here)][int(to)] == int(cost)
                for to, cost in re.findall(r"to (\d+) (\d+)", line)
            )
        *tried, best = trips(text, "costs")
        for order, cost in (*tried, best):
            assert sorted(order[1:]) == list(range(len(stops)))
            assert sum(costs[a][b] for a, b in pairwise(order)) == cost
        assert best[1] == int(row["optimum"])
        if bound := re.search(r"exits: (\d+)", text):
            assert int(bound[1]) == sum(min(c for c in line if c) for line in costs) <= best[1]
            assert all(a > b for (_, a), (_, b) in pairwise(tried))
            assert ("A longer search" in text) == (tried[-1][1] > best[1])
        else:
            assert len(tried) == len(list(permutations(spec["sites"])))


def test_a_rescue_s_orders_meet_their_deadlines():
    for row, spec, text in worked("rescue-v2", range(1, 7), count=24):
        victims = [None, *spec["victims"]]
        costs = costs_between(spec, [spec["base"], *(each["at"] for each in victims[1:])])
        tried, backs = trips(text, "saves"), re.findall(r"is back at (\d+)\.", text)
        for (order, value), back in zip(tried, backs, strict=True):
            time = 0
            for here, there in pairwise(order):
                time += costs[here][there]
                assert time <= (victims[there]["deadline"] if there else spec["time_limit"])
            assert (time, value) == (int(back), sum(victims[k]["value"] for k in order[1:-1]))
        assert "all the orders" not in text or max(value for _, value in tried) == int(
            row["optimum"]
        )
        visits = [
            list(map(int, each)) for each in re.findall(r"(\d+) at (\d+) \(due (\d+)\)", text)
        ]
        assert all(costs[0][k] <= time <= due == victims[k]["deadline"] for k, time, due in visits)
        assert sum(victims[k]["value"] for k, _, _ in visits) == int(row["optimum"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "levels", "count"),
    [("carcassonne-base-v1", [1, 4], 6), ("carcassonne-base-v2", [6], 1)],
)
def test_each_placement_s_margin_is_that_of_plain_minimax(kind, levels, count):
    for row, _, text in worked(kind, levels, "carcassonne", count):
        true, said = margins(prompt_of(row)), 0
        for r, c, turn, options in re.findall(rf"(?m)^{CELL} at (\d+): (.*)\.", text):
            own = sorted(v for k, v in true.items() if k[:3] == (int(r), int(c), int(turn)))
            listed = sorted(
                (int(value), bound) for bound, value in re.findall(r"(at most )?(-?\d+)", options)
            )
            assert len(own) >= len(listed)
            assert all(value >= own[0] if bound else value in own for value, bound in listed)
            assert listed[-1][0] >= own[-1]
            said += len(own)
        assert said == len(true)


def test_each_placement_s_points_add_up():
    for row, _, text in worked("carcassonne-edges-v1"):
        true = edge_scores(prompt_of(row))
        sums = re.findall(rf"{CELL} at (\d+) matches .*: (\d+) \+ (\d+) \+ (\d+) = (\d+)", text)
        assert len(sums) == len(json.loads(row["optimum"])["moves"])
        for r, c, turn, *terms, total in ([int(each) for each in line] for line in sums):
            assert sum(terms) == total == true[r, c, turn]


def test_a_kind_with_no_derivation_claims_no_optimum():
    for _, _, text in worked("logistics-v1", count=2):
        assert "What was checked" in text and not re.search("optim|best|cheapest", text)
