"""The solvers of tours, rescues and deep Carcassonne, against brute force and second solvers."""

import json
from itertools import combinations, pairwise, permutations
from random import Random

import numpy as np
import pytest

import gridplan
from gridplan._grading.grading import read_task
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan_builder import make_task
from gridplan_builder._kinds.carcassonne.base.selfplay import play_randomly, spec_of
from gridplan_builder._kinds.carcassonne.base.solver import one_turn
from gridplan_builder._kinds.geo.rescue_v2 import solver as rescue_solver
from gridplan_builder._kinds.geo.rescue_v2.bound import bound_of
from gridplan_builder._kinds.geo.rescue_v2.schedule import Schedule
from gridplan_builder._kinds.geo.tour import solver as tour_solver
from tests.support.oracles.carcassonne import margins
from tests.support.oracles.ground import free_cells, least_costs, random_ground
from tests.support.oracles.stops import costs_between, rescue_by_layers, tour_by_cp_sat
from tests.support.samples import tagged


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


def small_rescue(seed):
    rng, spec, (base, *cells) = small_stops(seed, 6)
    unit = 9 if "elevation" in spec else 1
    victims = [
        {"at": at, "value": rng.randint(1, 3), "deadline": unit * rng.randint(2, 14)}
        for at in cells
    ]
    return spec | {"base": base, "time_limit": unit * rng.randint(8, 20), "victims": victims}


@pytest.mark.parametrize("seed", range(40))
def test_a_small_rescue_is_the_best_of_all_orders_and_the_nearest_of_those(seed):
    spec = small_rescue(seed)
    least, victims, plans = least_costs(spec), spec["victims"], []
    for size in range(1, len(victims) + 1):
        for order in permutations(range(len(victims)), size):
            time, here, legs, punctual = 0, spec["base"], [], True
            for n in order:
                legs.append((round(least[here][victims[n]["at"]], 7), n + 1))
                time, here = time + least[here][victims[n]["at"]], victims[n]["at"]
                punctual &= time <= victims[n]["deadline"] + 1e-7
            if punctual and time + least[here][spec["base"]] <= spec["time_limit"] + 1e-7:
                plans.append((-sum(victims[n]["value"] for n in order), legs))
    if not plans:
        with pytest.raises(gridplan.TaskError, match="none who can be saved"):
            make_task("rescue-v2", spec)
        return
    row, (lost, legs) = make_task("rescue-v2", spec), min(plans)
    assert row["optimum"] == make_task("rescue-v1", spec)["optimum"] == str(-lost)
    schedule = Schedule(read_task(row).problem)
    assert rescue_solver.best_order(schedule) == [n for _, n in legs]


@pytest.mark.parametrize(("level", "count"), [(5, 8), (7, 4), (9, 1)])
def test_a_plain_dynamic_program_agrees_on_released_rescues(level, count):
    for row, spec in released("rescue", level, count):
        assert rescue_by_layers(spec) == int(row["optimum"])


def test_another_algorithm_gives_a_rescue_the_same_answer(monkeypatch):
    import didppy

    monkeypatch.setattr(didppy, "CAASDy", didppy.Labeling)
    for row, spec in released("rescue", 6, 8):
        assert make_task("rescue-v2", spec)["answer"] == row["answer"]


def test_the_bound_changes_no_rescue(monkeypatch):
    bounds = []
    monkeypatch.setattr(rescue_solver, "bound_of", lambda *given: bounds.append(bound_of(*given)))
    for row, spec in released("rescue", 9, 2):
        assert make_task("rescue-v2", spec)["answer"] == row["answer"]
    assert any(bounds)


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
    monkeypatch.setattr(rescue_solver, "MAX_SECONDS", 0.2)
    with pytest.raises(gridplan.TaskError, match="seconds, which is the limit"):
        make_task("rescue-v2", field_of(100, 120))


def test_specs_past_the_limit_of_size_are_refused_unsolved():
    spec = field_of(101, 120)
    with pytest.raises(gridplan.TaskError, match="victims has 101 items; it must have at most 100"):
        make_task("rescue-v2", spec)
    sites = [each["at"] for each in spec.pop("victims")]
    with pytest.raises(gridplan.TaskError, match="sites has 101 items; it must have at most 100"):
        make_task(
            "tour-v1", {"grid": spec["grid"], "neighbours": 4, "base": [0, 0], "sites": sites}
        )


def played(seed, placed, tiles):
    game = play_randomly(Random(seed), placed, 2)
    return spec_of(game.holding(*game.hand[:tiles]))


ONE_CITY = {
    "placed": [["C", 0, 0, 0]],
    "meeples": [[1, 0, 0, "city:N"]],
    "scores": [3, 0],
    "to_move": 0,
}
POSITIONS = [
    *(played(seed, 1 + seed % 2, 3) for seed in range(4)),
    *(ONE_CITY | {"tiles": list(hand)} for hand in ("RXE", "RQX", "QUXR", "RXQN", "SXUT")),
]


@pytest.mark.parametrize("spec", POSITIONS, ids=lambda spec: "".join(spec["tiles"]))
def test_plain_minimax_on_the_prompt_agrees_on_every_move(spec):
    row = make_task("carcassonne-base-v2", spec)
    true = margins(row["prompt"][0]["content"])
    best = max(true.values())
    for (at, column, rotation, meeple), margin in true.items():
        move = {"row": at, "col": column, "rotation": rotation, "meeple": meeple}
        result = gridplan.grade(row, tagged(json.dumps(move)))
        assert (result.success, result.metrics["margin"]) == (margin == best, max(margin, best - 3))


@pytest.mark.parametrize("spec", POSITIONS[:4], ids=lambda spec: "".join(spec["tiles"]))
def test_a_shortlist_succeeds_when_plain_minimax_gives_it_the_largest_sum(spec):
    row = make_task("carcassonne-base-v2", spec | {"shortlist": 2})
    true = margins(row["prompt"][0]["content"])
    pairs = [pair for pair in combinations(true, 2) if pair[0][:2] != pair[1][:2]]
    pairs.sort(key=lambda pair: -sum(map(true.get, pair)))
    for pair in (*pairs[:30], *Random(0).sample(pairs, 30)):
        moves = [dict(zip(("row", "col", "rotation", "meeple"), m, strict=True)) for m in pair]
        result = gridplan.grade(row, tagged(json.dumps({"moves": moves})))
        best = sum(map(true.get, pair)) == sum(map(true.get, pairs[0]))
        assert result.verdict == ("solved" if best else "suboptimal")


def plain_margin(position):
    """Minimax with no pruning, each position tallied afresh."""
    position = position.drawn()
    position = Position(
        position.board, position.meeples, position.scores, position.to_move, position.hand
    )
    if len(position.hand) <= 1:
        lead = position.standing[position.to_move] - position.standing[1 - position.to_move]
        return (
            max((move.margin for move in one_turn(position)), default=lead)
            if position.hand
            else lead
        )
    return max(
        -plain_margin(position.play(move.change, move.meeple)) for move in one_turn(position)
    )


def test_pruning_changes_no_released_margin():
    for row, _ in released("carcassonne", 6, 3):
        assert plain_margin(read_task(row).problem) == json.loads(row["optimum"])["best"]
