"""The solvers of tours and rescues, against brute force and second solvers."""

import json
from itertools import pairwise, permutations
from random import Random

import numpy as np
import pytest

import gridplan
from gridplan._grading.grading import read_task
from gridplan._kinds.geo import tour
from gridplan._kinds.geo.rescue import parse
from gridplan_builder import make_task
from gridplan_builder._kinds.geo.rescue_v2 import labels, orienteering
from gridplan_builder._kinds.geo.rescue_v2 import solver as rescue_solver
from gridplan_builder._kinds.geo.rescue_v2.heuristics import Schedule
from gridplan_builder._kinds.geo.rescue_v2.ladder import (
    LongLevel,
    RescueLevel,
    propose,
    propose_long,
)
from gridplan_builder._kinds.geo.rescue_v2.orienteering import Orienteering
from gridplan_builder._kinds.geo.tour import branching, cuts
from gridplan_builder._kinds.geo.tour import ladder as tour_ladder
from gridplan_builder._kinds.geo.tour import solver as tour_solver
from gridplan_builder._kinds.geo.tour.maker import FILTERS
from tests.support.oracles.ground import free_cells, least_costs, random_ground
from tests.support.oracles.stops import (
    costs_between,
    rescue_by_cp_sat,
    rescue_by_layers,
    tour_by_cp_sat,
)


def released(tier, level, count):
    rows = gridplan.load_tasks("ladder", tiers=tier, difficulty=level)
    return [(row, json.loads(row["spec"])) for row in rows.select(range(count))]


def with_hills(rng, spec):
    """Climbing costs, and steep moves are barred, so a tour costs more one way round."""
    metres = [[rng.randint(0, 9) for _ in row] for row in spec["grid"]]
    relief = {"cell_size": [6, 8], "model": "climb", "climb_cost": 3, "max_slope_up": 1.1}
    return spec | {"elevation": {"metres": metres, **relief}}


def small_stops(seed, most):
    rng = Random(seed)
    spec = random_ground(rng, 4, 4)
    spec = with_hills(rng, spec) if seed % 2 else spec
    return rng, spec, rng.sample(free_cells(spec), rng.randint(2, 1 + most))


@pytest.mark.parametrize("seed", range(40))
def test_a_small_tour_is_the_cheapest_of_all_orders(seed):
    _, spec, (base, *sites) = small_stops(seed, 7)
    least = least_costs(spec)
    orders = ((base, *order, base) for order in permutations(sites))
    best = min(sum(least[a][b] for a, b in pairwise(order)) for order in orders)
    spec |= {"base": base, "sites": sites}
    if best == float("inf"):
        with pytest.raises(gridplan.TaskError, match="has no path from the base and back"):
            make_task("tour-v1", spec)
    else:
        assert json.loads(make_task("tour-v1", spec)["optimum"]) == pytest.approx(best, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("level", "count"), [(6, 4), (8, 2), (10, 2)])
def test_cp_sat_agrees_on_released_tours(level, count):
    for row, spec in released("tour", level, count):
        assert tour_by_cp_sat(costs_between(spec, [spec["base"], *spec["sites"]])) == int(
            row["optimum"]
        )


@pytest.mark.parametrize("seed", range(3))
def test_cp_sat_agrees_where_the_direction_matters(seed):
    rng = Random(seed)
    cost = [[rng.randint(1, 9) for _ in range(12)] for _ in range(12)]
    spec = {
        "grid": ["." * 12] * 12,
        "neighbours": 8,
        "terrain": {"cost": cost, "charge": "entered"},
    }
    spec, cells = with_hills(rng, spec), rng.sample(free_cells(spec), 31)
    row = make_task("tour-v1", spec | {"base": cells[0], "sites": cells[1:]})
    assert tour_by_cp_sat(costs_between(spec, cells)) == int(row["optimum"])


def test_the_proof_finds_the_optimum_from_any_bound():
    """The local search is mostly right at once, which would hide a proof that only agrees."""
    for row, spec in released("tour", 7, 6):
        costs = costs_between(spec, [spec["base"], *spec["sites"]])
        for known in (int(row["optimum"]) + extra for extra in (0, 1, 500)):
            assert tour_solver.least_cost(np.array(costs), known) == int(row["optimum"])


def test_another_solver_gives_a_tour_the_same_answer(monkeypatch):
    monkeypatch.setattr(tour_solver, "least_cost", lambda costs, _: tour_by_cp_sat(costs.tolist()))
    for row, spec in released("tour", 6, 4):
        assert make_task("tour-v1", spec)["answer"] == row["answer"]


@pytest.mark.parametrize("seed", [128, 138])
def test_a_tour_that_a_filter_solves_is_rejected_despite_rounding(seed):
    """With diagonals, the costs of two equally cheap tours can differ in their last digit."""
    spec = tour_ladder.propose(tour_ladder.TourLevel(size=6, sites=6, neighbours=8), seed, 0)
    assert tour_ladder.solve_if_hard(2, {"Or-opt": FILTERS["Or-opt"]}, tour.parse(spec)) is None


def small_rescue(seed):
    rng, spec, (base, *cells) = small_stops(seed, 6)
    unit = 9 if "elevation" in spec else 1
    victims = [
        {"at": at, "value": rng.randint(1, 3), "deadline": unit * rng.randint(2, 14)}
        for at in cells
    ]
    return spec | {"base": base, "time_limit": unit * rng.randint(8, 20), "victims": victims}


@pytest.mark.parametrize("seed", range(40))
def test_a_small_rescue_is_the_best_of_all_orders(seed):
    spec = small_rescue(seed)
    least, victims, plans = least_costs(spec), spec["victims"], []
    for size in range(1, len(victims) + 1):
        for order in permutations(range(len(victims)), size):
            time, here, punctual = 0, spec["base"], True
            for n in order:
                time, here = time + least[here][victims[n]["at"]], victims[n]["at"]
                punctual &= time <= victims[n]["deadline"] + 1e-7
            if punctual and time + least[here][spec["base"]] <= spec["time_limit"] + 1e-7:
                plans.append(sum(victims[n]["value"] for n in order))
    if not plans:
        with pytest.raises(gridplan.TaskError, match="none who can be saved"):
            make_task("rescue-v2", spec)
        return
    row = make_task("rescue-v2", spec)
    assert row["optimum"] == make_task("rescue-v1", spec)["optimum"] == str(max(plans))
    schedule = Schedule(read_task(row).problem)
    assert schedule.value(labels.better_order(schedule, 0)) == max(plans)
    assert labels.better_order(schedule, max(plans)) is None


@pytest.mark.parametrize(("level", "count"), [(5, 8), (7, 4)])
def test_a_plain_dynamic_program_agrees_on_released_rescues(level, count):
    for row, spec in released("rescue", level, count):
        assert rescue_by_layers(spec) == int(row["optimum"])


@pytest.mark.slow
def test_a_plain_dynamic_program_agrees_with_many_victims():
    spec = propose(RescueLevel(size=24, victims=48, time_limit=170, patchy=False), 0, 0)
    assert int(make_task("rescue-v2", spec)["optimum"]) == rescue_by_layers(spec)


def long_rescue():
    """About twenty of thirty victims can be saved, and no deadline comes before the limit."""
    spec = propose(RescueLevel(size=14, victims=30, time_limit=240), 1, 0)
    return spec | {"victims": [each | {"deadline": 240} for each in spec["victims"]]}


@pytest.mark.slow
def test_cp_sat_agrees_on_a_long_rescue_which_needs_no_labels(monkeypatch):
    monkeypatch.setattr(labels, "MAX_LABELS", 0)
    row = make_task("rescue-v2", long_rescue())
    assert rescue_by_cp_sat(long_rescue()) == int(row["optimum"])


def partly_urgent(seed):
    """Eleven victims, of whom some are urgent, on level ground or in hills."""
    rng = Random(seed)
    cost = [[rng.randint(1, 9) for _ in range(7)] for _ in range(7)]
    spec = {"grid": ["." * 7] * 7, "neighbours": 4, "terrain": {"cost": cost, "charge": "entered"}}
    spec = with_hills(rng, spec) if seed % 2 else spec
    cells = rng.sample(free_cells(spec), 12)
    costs = costs_between(spec, cells)
    limit = int(rng.uniform(2, 4) * max(each for each in costs[0] if each < float("inf")))
    victims = [
        {
            "at": at,
            "value": rng.randint(1, 9),
            "deadline": limit if n % 3 else rng.randint(1, limit // 2),
        }
        for n, at in enumerate(cells[1:])
    ]
    return spec | {"base": cells[0], "time_limit": limit, "victims": victims}


@pytest.mark.parametrize("seed", range(40))
def test_the_integer_program_heeds_deadlines_as_a_plain_dynamic_program_does(seed):
    schedule = Schedule(parse(spec := partly_urgent(seed)))
    order = Orienteering(schedule).best_order()
    assert schedule.return_time(order) and schedule.value(order) == rescue_by_layers(spec)


@pytest.mark.slow
def test_the_program_and_the_labels_agree_on_drawn_rescues_with_urgent_victims():
    level = LongLevel(size=12, victims=17, hurry=0.7)
    for seed in range(8):
        schedule = Schedule(parse(propose_long(level, seed, 0)))
        value = schedule.value(Orienteering(schedule).best_order())
        assert schedule.value(labels.better_order(schedule, value - 1)) == value


@pytest.mark.slow
def test_a_long_rescue_s_answer_does_not_depend_on_the_path_of_the_search(monkeypatch):
    monkeypatch.setattr(cuts, "MIN_VIOLATION", 0.2)
    monkeypatch.setattr(orienteering, "FIRST_GAP", 0.5)
    for row, spec in released("rescue", 10, 3):
        assert make_task("rescue-v2", spec)["answer"] == row["answer"]


def test_a_long_plan_that_misses_a_deadline_is_left_to_the_labels(monkeypatch):
    path = json.loads(make_task("rescue-v2", spec := long_rescue())["answer"])["path"]
    middle = min(spec["victims"], key=lambda victim: place_in(path, victim["at"]))
    middle["deadline"] = int(costs_between(spec, [spec["base"], middle["at"]])[0][1]) + 1
    monkeypatch.setattr(orienteering, "MAX_OPENINGS", 0)
    monkeypatch.setattr(rescue_solver, "better_order", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        make_task("rescue-v2", spec)


def place_in(path, cell):
    """How far from the path's middle it is entered."""
    return abs(path.index(cell) - len(path) / 2) if cell in path else len(path)


def field_of(count, deadline):
    victims = [
        {"at": divmod(3 * n + 1, 20), "value": 1 + n % 7, "deadline": deadline}
        for n in range(count)
    ]
    ground = {"grid": ["." * 20] * 20, "neighbours": 4, "base": [0, 0]}
    return ground | {"time_limit": deadline, "victims": victims}


def test_a_hundred_victims_with_time_for_all_are_all_saved():
    spec = field_of(100, 10_000)
    assert int(make_task("rescue-v2", spec)["optimum"]) == sum(v["value"] for v in spec["victims"])


def test_a_rescue_past_the_limit_of_time_is_refused_and_never_guessed(monkeypatch):
    monkeypatch.setattr(branching, "MAX_SECONDS", 0.01)
    with pytest.raises(gridplan.TaskError, match="seconds, which is the limit"):
        make_task("rescue-v2", field_of(100, 120))


def test_a_rescue_past_the_limit_of_labels_is_refused_and_never_guessed(monkeypatch):
    monkeypatch.setattr(labels, "MAX_LABELS", 100)
    with pytest.raises(gridplan.TaskError, match="100 partial plans, which is the limit"):
        make_task("rescue-v2", released("rescue", 8, 1)[0][1])


def test_specs_past_the_limit_of_size_are_refused_unsolved():
    spec = field_of(101, 120)
    with pytest.raises(gridplan.TaskError, match="victims has 101 items; it must have at most 100"):
        make_task("rescue-v2", spec)
    sites = [each["at"] for each in spec.pop("victims")]
    with pytest.raises(gridplan.TaskError, match="sites has 101 items; it must have at most 100"):
        make_task(
            "tour-v1", {"grid": spec["grid"], "neighbours": 4, "base": [0, 0], "sites": sites}
        )
