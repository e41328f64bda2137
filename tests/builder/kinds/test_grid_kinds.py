"""The optima of the grid kinds against outside results and brute force, and their limits."""

import json
import math
from random import Random

import numpy as np
import pytest

import gridplan
from gridplan._grading.grading import read_task
from gridplan._kinds.geo.grid_path import parse
from gridplan_builder import make_task
from gridplan_builder._kinds.geo.shared import criteria as fronts
from gridplan_builder._kinds.geo.shared import grid_search
from gridplan_builder._kinds.geo.shared.grid_search import GridGraph, move_costs
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Attempt, maker_of
from tests.support.oracles import grids as oracle
from tests.support.samples import tagged


def optimum(kind, spec):
    row = make_task(kind, spec)
    assert gridplan.grade(row, tagged(row["answer"])).success
    return json.loads(row["optimum"])


def matrix(rng, height, width, values):
    return [rng.choices(values, k=width) for _ in range(height)]


def small_map(rng, height, width):
    cells = matrix(rng, height, width, "....#")
    start, goal = ([rng.randrange(height), rng.randrange(width)] for _ in range(2))
    cells[start[0]][start[1]] = cells[goal[0]][goal[1]] = "."
    return {"grid": ["".join(row) for row in cells], "start": start, "goal": goal}


def small_journey(rng):
    tables = {name: matrix(rng, 4, 4, (0, 0, 1, 4, 9)) for name in ("risk", "cost")}
    return small_map(rng, 4, 4) | tables | {"time": matrix(rng, 4, 4, (1, 1, 2, 5, 9))}


@pytest.mark.parametrize(
    ("name", "every", "tolerance"),
    [("arena", 1, 1e-4), ("random-32-32-10", 1, 1e-6), ("Berlin_0_256", 31, 1e-6)],
)
def test_moving_ai_lengths(reference, name, every, tolerance):
    rows = (reference / "movingai" / f"{name}.map").read_text().splitlines()[4:]
    grid = [row.replace("@", "#").replace("T", "#") for row in rows if row]
    scenarios = (reference / "movingai" / f"{name}.map.scen").read_text().splitlines()[1:]
    assert len(scenarios) >= 160
    for line in scenarios[::-every]:
        x, y, goal_x, goal_y, length = map(float, line.split()[4:])
        spec = {"grid": grid, "start": [y, x], "goal": [goal_y, goal_x], "neighbours": 8}
        assert optimum("grid-path-v1", spec) == pytest.approx(length, abs=tolerance), line


def test_grass_surfaces(reference):
    surfaces = (reference / "grass-cost-surfaces.jsonl").read_text().splitlines()
    assert len(surfaces) == 20
    for surface in map(json.loads, surfaces):
        spec = {"grid": ["." * 12] * 12, "start": surface["start"], "neighbours": 8}
        if "r.walk" in surface["tool"]:
            size = surface["cell_m_ew_ns"]
            spec["elevation"] = {"metres": surface["grid"], "cell_size": size, "model": "hiking"}
        else:
            spec["terrain"] = {"cost": surface["grid"], "charge": "mean"}
        crossing = parse(spec | {"goal": surface["start"]})
        least = GridGraph(move_costs(crossing.ground)).distances([crossing.start])[0]
        assert least == pytest.approx(np.array(surface["cumulative"]), abs=1e-6)
        for goal, cost in list(np.ndenumerate(surface["cumulative"]))[::11]:
            assert optimum("grid-path-v1", spec | {"goal": goal}) == pytest.approx(cost, abs=1e-6)


def test_crossings_match_brute_force():
    rng, blocked = Random(0), 0
    for _ in range(250):
        shape = rng.choice(((3, 3), (2, 4), (4, 2), (5, 1), (1, 5)))
        spec = small_map(rng, *shape) | {"neighbours": rng.choice((4, 8))}
        if rng.random() < 0.6:
            spec["terrain"] = {
                "cost": matrix(rng, *shape, (0.25, 1, 3, 7.5)),
                "charge": rng.choice(("entered", "mean")),
                "covers": [{"name": "marsh", "cost": 3, "penalty": rng.choice((0, 6.5))}],
            }
        if rng.random() < 0.6:
            climb = {"model": "climb", "climb_cost": 4, "descent_cost": rng.choice((0, 1.5))}
            spec["elevation"] = {
                "metres": matrix(rng, *shape, (-8.5, -2, 0, 3.25, 7)),
                "cell_size": [20.5, 31],
                **rng.choice(({"model": "hiking"}, climb)),
                **rng.choice(({}, {"max_slope_up": 0.33}, {"max_slope_down": 0.27})),
            }
        best = oracle.best_crossing(spec)
        blocked += best == math.inf
        expected = None if best == math.inf else pytest.approx(best, abs=1e-6)
        assert optimum("grid-path-v1", spec) == expected, spec
    assert 10 < blocked < 100


def test_flights_match_brute_force():
    rng, solved = Random(0), 0
    for _ in range(120):
        corner = [rng.randrange(2), rng.randrange(3), rng.randrange(3)]
        spec = {
            "ground": matrix(rng, 2, 3, (-5, 0, 10, 20, 30)),
            "layers": [{"altitude": 10 * n, "move_cost": rng.randint(1, 9)} for n in (1, 2, 3)],
            "clearance": rng.choice((0, 5, 10)),
            "climb_cost": rng.choice((0, 1, 4.5)),
            "descent_cost": rng.choice((0, 2)),
            "no_fly": [{"from": corner, "to": [rng.randint(corner[0], 1), *corner[1:]]}],
            "start": [0, 0, rng.randrange(3)],
            "goal": [rng.randrange(2), 2, rng.randrange(3)],
        }
        if (best := oracle.best_flight(spec)) == math.inf:
            with pytest.raises(gridplan.TaskError):
                make_task("drone-v1", spec)
        else:
            assert optimum("drone-v1", spec) == best, spec
            solved += 1
    assert solved > 25


def test_tradeoffs_and_fronts_match_brute_force():
    rng, sizes = Random(0), set()
    for spec in (small_journey(rng) for _ in range(150)):
        if not (totals := oracle.totals(spec)):
            continue
        weights = {name: rng.choice((0, 0, 0.5, 3)) for name in totals[0]} | {"risk": 2}
        scores = (sum(weights[name] * each[name] for name in each) for each in totals)
        assert optimum("tradeoff-v1", spec | {"weights": weights}) == min(scores), spec
        front = oracle.front(spec)
        for budget in {risk + more for _, risk in front for more in (0, 1)}:
            fastest = min(each["time"] for each in totals if each["risk"] <= budget)
            assert optimum("tradeoff-v1", spec | {"risk_budget": budget}) == fastest, spec
        del spec["cost"]
        assert optimum("pareto-v1", spec) == front, spec
        sizes.add(len(front))
    assert sizes >= {1, 2, 3, 4}


def test_the_weighted_sum_baseline_is_the_best_that_any_weights_give():
    rng, checked = Random(1), 0
    policy = maker_of("tradeoff-v1").baselines["best weighted sum"]
    for spec in (small_journey(rng) for _ in range(150)):
        front = oracle.front(spec)
        found = [
            min(front, key=lambda p, w=w: p[0] + 1.05**w * p[1]) for w in range(-90, 90) if front
        ]
        for _, budget in front[1:]:
            row = make_task("tradeoff-v1", spec | {"risk_budget": budget})
            best = min(time for time, risk in found if risk <= budget)
            quality = gridplan.grade(row, policy(read_task(row).problem)).quality
            assert quality >= int(row["optimum"]) / best
            checked += quality < 1
    assert checked > 3


def test_the_largest_map_is_solved_and_a_larger_one_refused():
    spec = {"grid": ["." * 1024] * 1024, "start": [0, 0], "goal": [1023, 1000], "neighbours": 8}
    assert optimum("grid-path-v1", spec) == pytest.approx(23 + 1000 * math.sqrt(2), abs=1e-6)
    with pytest.raises(gridplan.TaskError, match="at most 1024"):
        make_task("grid-path-v1", spec | {"grid": ["."] * 1025})


def test_a_wide_map_keeps_its_rows_and_a_ruler_in_the_prompt():
    spec = {"grid": ["." * 44 + "#"] * 2, "start": [0, 10], "goal": [1, 40], "neighbours": 4}
    lines = make_task("grid-path-v1", spec)["prompt"][0]["content"].splitlines()
    top = lines.index("0: " + "." * 10 + "S" + "." * 33 + "#")
    assert lines[top - 1].index("10") == lines[top].index("S")
    assert lines[top - 1].index("40") == lines[top + 1].index("G")


@pytest.mark.parametrize(("module", "limit"), [(fronts, "MAX_LABELS"), (grid_search, "MAX_CELLS")])
def test_too_much_effort_is_refused(monkeypatch, module, limit):
    ones = [[1] * 9] * 9
    spec = {"grid": ["." * 9] * 9, "start": [0, 0], "goal": [8, 8], "time": ones, "risk": ones}
    monkeypatch.setattr(module, limit, 10)
    for kind, more in (("pareto-v1", {}), ("tradeoff-v1", {"risk_budget": 99})):
        with pytest.raises(gridplan.TaskError, match=r"spec needs .* limit"):
            make_task(kind, spec | more)


def test_too_long_a_front_is_refused():
    # Each of nine diamonds offers time or risk of its own power of two, so all 512 routes differ.
    grid = ["...#" * 9, ".#.." * 9, "...#" * 9]
    fork = [2 ** (column // 4) if column % 4 == 1 else 1 for column in range(36)]
    more, ones = [each + 1 for each in fork], [1] * 36
    spec = {"grid": grid, "start": [1, 0], "goal": [1, 35]}
    with pytest.raises(gridplan.TaskError, match="more than 256 points"):
        make_task("pareto-v1", spec | {"time": [more, ones, ones], "risk": [ones, ones, more]})


def test_a_row_whose_optimum_a_reply_beats_is_named():
    spec = {"grid": ["..", ".."], "start": [0, 0], "goal": [0, 1], "neighbours": 4}
    row = make_task("grid-path-v1", spec)
    detour = '{"path": [[0, 0], [1, 0], [1, 1], [0, 1]]}'
    for wrong in (
        {"optimum": "3", "answer": detour},
        {"optimum": "null", "answer": '{"path":null}'},
    ):
        with pytest.raises(gridplan.TaskError, match=f"{row['id']}.*optimum is"):
            gridplan.grade(row | wrong, row["answer"])


def test_a_picture_stops_at_the_failing_move():
    spec = {"grid": ["..."], "start": [0, 0], "goal": [0, 2], "neighbours": 4}
    row, reply = make_task("grid-path-v1", spec), '{"path": [[0,0], [0,1], [900,1], [0,2]]}'
    attempt = Attempt(reply, gridplan.grade(row, reply))
    scene = maker_of("grid-path-v1").picture(read_task(row), attempt)
    assert scene.optimal == [[(0, 0), (0, 1), (0, 2)]]
    assert (scene.plan, scene.failure) == ([[(0, 0), (0, 1), (1, 1)]], (1, 1))


def test_the_generic_search_breaks_near_ties_by_order_and_stops_at_its_limit(monkeypatch):
    moves = {"s": [("a", 0.1), ("b", 0.3)], "a": [("g", 0.2)], "b": [("g", 0)], "g": []}
    assert search.Dijkstra("s", moves.get).search_for("g").states == ["s", "a", "g"]
    assert search.Dijkstra("b", moves.get).search_for("a") is None
    monkeypatch.setattr(search, "MAX_STATES", 50)
    with pytest.raises(gridplan.TaskError, match="more than 50 states"):
        search.Dijkstra(0, lambda n: [(n + 1, 1)]).search_for(-1)
