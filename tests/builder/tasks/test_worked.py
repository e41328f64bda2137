"""Worked solutions: each statement is read back, and checked by code that shares none with it."""

import json
import re
from functools import cache
from itertools import islice, pairwise

import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan_builder import make_task
from gridplan_builder._tasks.worked import solved_chat
from tests.support.oracles.carcassonne import edge_scores, margins
from tests.support.oracles.ground import least_costs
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
    """Rows that have a trace, each with its spec and the trace of its last turn."""
    rows = (
        r
        for r in dev()
        if r["kind"] == kind and r["difficulty"] in levels and tier in (None, r["tier"])
    )
    chats = ((row, solved_chat(row, reasoning=True)) for row in rows)
    found = [
        (row, json.loads(row["spec"]), chat[-1]["content"])
        for row, chat in islice(((row, chat) for row, chat in chats if chat), count)
    ]
    assert found
    return found


def cells(text):
    return [(int(row), int(column)) for row, column in re.findall(CELL, text)]


def answer_in(text):
    return text.rpartition("<answer>")[2].removesuffix("</answer>")


DERIVED = {
    "route-v1", "route-v2", "grid-path-v1", "waypoints-v1", "roadmap-v1", "tour-v1", "rescue-v1",
    "rescue-v2", "great-circle-v1", "search-choice-v1", "carcassonne-edges-v1",
    "carcassonne-base-v1", "fog-route-v1", "carcassonne-game-v2",
}  # fmt: skip


@pytest.mark.parametrize("kind", sorted(DERIVED))
def test_a_trace_is_bounded_adds_up_and_appeals_to_no_solver(kind):
    for _, _, text in worked(kind, count=8):
        assert len(text.rpartition("<answer>")[0]) <= LONGEST and "nan" not in text.split()
        assert not re.search("not shown|integer program|solver|and so on", text)
        for terms, total in re.findall(
            r"(?<![\d.+-])(\d[\d.]*(?:[+-]\d[\d.]*)+)=(-?\d+(?:\.\d+)?)", text
        ):
            added = sum(map(float, re.findall(r"[+-]?[\d.]+", terms)))
            assert added == pytest.approx(float(total), abs=0.016)


def test_the_other_kinds_have_no_trace_rather_than_a_replay():
    others = {row["kind"]: row for row in dev() if row["kind"] not in DERIVED}
    assert {"logistics-v1", "carcassonne-base-v2"} <= others.keys()
    assert not any(solved_chat(row, reasoning=True) for row in others.values())


def test_a_wrong_answer_is_never_written():
    with pytest.raises(gridplan.TaskError, match="its own answer fails"):
        solved_chat(dev()[-1] | {"answer": "U"}, reasoning=False)


MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


def test_a_route_s_steps_leave_known_cells_and_end_in_its_answer():
    for _, spec, text in worked("route-v2", range(1, 7), count=48):
        start, goal = cells(text)[:2]
        assert [spec["board"][r][c] for r, c in (start, goal)] == ["S", "G"]
        known, letters = {start}, ""
        for r, c, to_r, to_c, letter in re.findall(rf"(?m)^{CELL} to {CELL}: ([UDLR])$", text):
            here, there = (int(r), int(c)), (int(to_r), int(to_c))
            assert here in known and spec["board"][there[0]][there[1]] != "#"
            assert (there[0] - here[0], there[1] - here[1]) == MOVES[letter]
            known.add(there)
            letters += letter
        assert letters.endswith(answer_in(text))
        for length in re.findall(r"No route has (\d+) moves", text):
            assert int(length) < len(answer_in(text))


def test_an_open_way_takes_a_line_a_move_and_no_search():
    spec = {"board": ["S..", "##.", "..G"]}
    assert solved_chat(make_task("route-v2", spec), reasoning=True)[-1]["content"].splitlines() == [
        "S is (0,0) and G is (2,2).",
        "(0,0) to (0,1): R",
        "(0,1) to (0,2): R",
        "(0,2) to (1,2): D",
        "(1,2) to (2,2): D",
        "<answer>RRDD</answer>",
    ]


def test_a_search_past_the_limit_is_left_out_and_never_cut_short():
    top = next(row for row in dev() if (row["kind"], row["difficulty"]) == ("route-v2", 10))
    assert solved_chat(top, reasoning=True) is None


STEP = rf"(?m)^{CELL} to {CELL}(?:, stop \d+)?: ([\d.]+)\+[\d.]+=([\d.]+)"


def check_steps(text, least):
    """Each step leaves a cell at the cost that an earlier line gave it, and finds the least."""
    steps = re.findall(STEP, text)
    start = int(steps[0][0]), int(steps[0][1])
    known = {start: 0}
    for r, c, to_r, to_c, before, total in steps:
        assert known[int(r), int(c)] == float(before)
        known[int(to_r), int(to_c)] = float(total)
    assert all(cost == pytest.approx(least[start][at], abs=0.0051) for at, cost in known.items())


@pytest.mark.slow
def test_a_path_s_costs_are_true_and_lead_back_along_its_answer():
    for _, spec, text in worked("grid-path-v1", range(1, 6), "terrain", 24):
        check_steps(text, least_costs(spec))
        path = json.loads(answer_in(text))["path"]
        assert cells(text.splitlines()[-2]) == [tuple(at) for at in reversed(path)]


@pytest.mark.parametrize("kind", ["tour-v1", "rescue-v2"])
def test_legs_are_derived_and_the_order_taken_is_the_one_answered(kind):
    for _, spec, text in worked(kind, count=24):
        stops, least = cells(text.splitlines()[0]), least_costs(spec)
        for search in re.split(r"(?m)^From \d+:$", text)[1:]:
            if re.search(STEP, search):
                check_steps(search, least)
        for order, stop, before, leg in re.findall(r"(?m)^([\d-]+) to (\d+): (\d+)\+(\d+)=", text):
            *visited, last = (stops[int(each)] for each in (*order.split("-"), stop))
            assert int(before) == sum(least[a][b] for a, b in pairwise(visited))
            assert int(leg) == least[visited[-1]][last]
        order, legs = re.search(r"(?s)So I take ([\d-]+)\.\n(.*)\n<answer>", text).groups()
        ways = [cells(line) for line in legs.splitlines()]
        assert [way[-1] for way in ways] == [stops[int(each)] for each in order.split("-")[1:]]
        path = [stops[0], *(at for way in ways for at in way[1:])]
        assert list(map(list, path)) == json.loads(answer_in(text))["path"]


@pytest.mark.slow
def test_each_placement_s_margin_is_that_of_plain_minimax():
    for row, _, text in worked("carcassonne-base-v1", [1, 2, 3], "carcassonne", 12):
        best = {}
        for move, margin in margins(prompt_of(row)).items():
            best[move[:3]] = max(margin, best.get(move[:3], margin))
        said = re.findall(rf"(?m)^{CELL} at (\d+): .*=(-?\d+)$", text)
        assert said and all(best[int(r), int(c), int(turn)] == int(it) for r, c, turn, it in said)
        assert {key[:2] for key in best} == {(int(r), int(c)) for r, c, _, _ in said}


@pytest.mark.slow
def test_a_reply_never_promises_the_mover_less_than_plain_minimax():
    for row, _, text in worked("carcassonne-base-v1", [4], "carcassonne", 4):
        true = margins(prompt_of(row))
        moves = re.findall(rf"(?m)^{CELL} at (\d+) with .*\n((?:- .*\n)+)", text)
        assert moves and re.findall(r"Best so far: (-?\d+)", text)[-1] == str(max(true.values()))
        for r, c, turn, replies in moves:
            own = [it for move, it in true.items() if move[:3] == (int(r), int(c), int(turn))]
            assert min(map(int, re.findall(r"(?m)=(-?\d+)$", replies))) >= min(own)


def test_each_placement_s_points_add_up():
    for row, _, text in worked("carcassonne-edges-v1"):
        true = edge_scores(prompt_of(row))
        sums = re.findall(rf"{CELL} at (\d+) matches .*: (\d+)\+(\d+)\+(\d+)=(\d+)", text)
        assert len(sums) == len(json.loads(row["optimum"])["moves"])
        for r, c, turn, *terms, total in ([int(each) for each in line] for line in sums):
            assert sum(terms) == total == true[r, c, turn]
