"""What the five tiers of grid tasks promise beyond what every tier does."""

import json
from collections import defaultdict, deque
from itertools import combinations, pairwise, product
from random import Random

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import mannwhitneyu

import gridplan
from gridplan._grading.grading import read_task
from gridplan_builder import make_task
from gridplan_builder._kinds.geo import drone, pareto, tradeoff
from gridplan_builder._kinds.geo.grid_path import baselines as grid_path
from gridplan_builder._kinds.geo.grid_path.samplers import OBSTACLE_STRATA, accept, walk_spec
from gridplan_builder._kinds.geo.shared.jacksboro import REGIONS, heights
from gridplan_builder._sampling.subsets import SUBSETS
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import fingerprint_of, read_spec
from tests.support.oracles import grids as oracle
from tests.support.oracles.ground import free_cells
from tests.support.samples import sampled, tagged

TIERS = ("basic", "terrain", "diagonal", "elevation", "multi-objective")
TABLES = {"grid", "cost", "metres", "ground", "time", "risk"}
FILTERS = {
    "grid-path-v1": grid_path.FILTERS,
    "drone-v1": drone.FILTERS,
    "tradeoff-v1": tradeoff.FILTERS,
    "pareto-v1": pareto.FILTERS,
}
every_tier = pytest.mark.parametrize("tier", TIERS)


def specs(tier, holding, share="train"):
    rows = (row for row in sampled("geo", tier, 1, share) if f'"{holding}"' in row["spec"])
    found = [(json.loads(row["spec"]), row) for row in rows]
    assert len(found) >= 5
    return found


def rotated(value, width, name=""):
    """A spec turned a quarter anticlockwise."""
    if name in TABLES and isinstance(value, list):
        rows = list(zip(*value, strict=True))[::-1]
        return ["".join(row) for row in rows] if name == "grid" else rows
    if name in ("start", "goal"):
        return [width - 1 - value[1], value[0], *value[2:]]
    if name == "no_fly":
        ends = ([rotated(zone[end], width, "start") for end in zone] for zone in value)
        return [{"from": np.min(each, 0), "to": np.max(each, 0)} for each in ends]
    if isinstance(value, dict):
        return {key: rotated(each, width, key) for key, each in value.items()}
    return value[::-1] if name == "cell_size" else value


@every_tier
def test_no_filter_solves_a_task(tier):
    for row in sampled("geo", tier):
        for name, policy in FILTERS[row["kind"]].items():
            lazy = policy(read_task(row).problem)
            assert lazy is None or not gridplan.grade(row, tagged(lazy)).success, (name, row["id"])


@every_tier
def test_a_turned_task_has_the_same_form_and_optimum(tier):
    for row in sampled("geo", tier):
        kind, spec = row["kind"], json.loads(row["spec"])
        turned = rotated(spec, len(spec.get("grid", spec.get("ground"))[0]))
        marks = {fingerprint_of(kind, read_spec(kind, each)[1]) for each in (spec, turned)}
        assert len(marks) == 1
        assert make_task(kind, turned)["optimum"] == row["optimum"]


def test_one_basic_task_in_ten_has_no_path():
    strata = SUBSETS["geo"].samplers["basic"]
    for stratum, row in zip(strata, sampled("geo", "basic"), strict=True):
        assert (row["optimum"] == "null") == (stratum.label == "no path")
    blocked = sum(each.weight for each in strata if each.label == "no path")
    assert blocked * 10 == sum(each.weight for each in strata)


@pytest.mark.slow
def test_no_simple_cue_tells_that_there_is_no_path():
    def cues(spec):
        free = np.array([[letter == "." for letter in row] for row in spec["grid"]])
        (row, column), goal = spec["start"], spec["goal"]
        around = np.pad(free, 1)[row : row + 3, column : column + 3].sum()
        return free.sum(), abs(row - goal[0]) + abs(column - goal[1]), around

    maker, found = maker_of("grid-path-v1"), {"path": [], "no path": []}
    for index, stratum in enumerate(OBSTACLE_STRATA[2:4]):
        for seed in range(index, 2400, 2):
            if not (spec := stratum.sampler.propose(seed, stratum.difficulty)):
                continue
            problem = read_spec("grid-path-v1", spec)[1]
            if stratum.sampler.accept(problem, maker.solve(problem)):
                found[stratum.label].append(spec)
    for spec in found["no path"]:
        regions, _ = ndimage.label([[letter == "." for letter in row] for row in spec["grid"]])
        for end in ("start", "goal"):
            assert (regions == regions[tuple(spec[end])]).sum() > 0.25 * (regions > 0).sum()
    assert min(map(len, found.values())) > 100
    with_path, without = (np.array([cues(spec) for spec in each]) for each in found.values())
    separation = mannwhitneyu(with_path, without).statistic / (len(with_path) * len(without))
    assert np.all(abs(separation - 0.5) < 0.1), separation


def test_the_regions_of_the_elevation_model_are_disjoint():
    rows = [{row for band in bands for row in band} for bands in REGIONS.values()]
    assert not any(first & second for first, second in combinations(rows, 2))
    assert set().union(*rows) == set(range(len(heights())))


@pytest.mark.parametrize("share", ["train", "dev", "test"])
def test_every_window_is_real_data_from_its_own_region(share):
    found = [(spec["elevation"]["metres"], 1) for spec, _ in specs("elevation", "metres", share)]
    found += [(spec["ground"], 2) for spec, _ in specs("elevation", "ground", share)]
    for window, stride in found:
        span = (len(window) - 1) * stride + 1
        places = []
        for band in REGIONS[share]:
            views = np.lib.stride_tricks.sliding_window_view(heights()[band], (span, span))
            places += list(views[views[..., 0, 0] == window[0][0]][:, ::stride, ::stride])
        assert any((place == window).all() for place in places)


def test_the_elevation_model_is_the_one_that_grass_read(reference):
    first = json.loads((reference / "grass-cost-surfaces.jsonl").read_text().splitlines()[0])
    row, column = first["jacksboro_row_col"]
    assert heights()[row : row + 12, column : column + 12].tolist() == first["grid"]


def test_no_slope_is_near_a_threshold():
    for spec, _ in specs("elevation", "metres"):
        relief = spec["elevation"]
        metres, size = relief["metres"], len(spec["grid"])
        for a, b in combinations(product(range(size), repeat=2), 2):
            if np.hypot(a[0] - b[0], a[1] - b[1]) <= spec["neighbours"] / 4:
                down, right = abs(a[0] - b[0]), abs(a[1] - b[1])
                slope = abs(metres[a[0]][a[1]] - metres[b[0]][b[1]]) / np.hypot(
                    92 * down, 75 * right
                )
                limits = relief["max_slope_up"], relief["max_slope_down"], 0.2125
                assert max(down, right) > 1 or min(abs(slope - each) for each in limits) > 0.0005


def test_a_users_window_with_floats_and_walls_gives_hard_tasks():
    metres = (heights()[20:30, 20:32] - 600.25).tolist()
    rows, kept = ["." * 12] * 4 + ["....##......"] * 2 + ["." * 12] * 4, 0
    for seed in range(40):
        spec = walk_spec(Random(seed), metres, rows, (74.5, 92.0))
        problem = read_spec("grid-path-v1", spec)[1]
        kept += accept(problem, maker_of("grid-path-v1").solve(problem))
    assert 3 < kept < 40
    assert walk_spec(Random(0), [[1, 2]], ["##"], (30, 30)) is None


def front_by_relaxation(spec):
    """Spreads every cell's undominated (time, risk) pairs until none changes."""
    free, start = set(free_cells(spec)), tuple(spec["start"])
    pairs, waiting = defaultdict(set, {start: {(0, 0)}}), deque([(start, 0, 0)])
    while waiting:
        (row, column), time, risk = waiting.popleft()
        for r, c in free & {
            (row - 1, column),
            (row + 1, column),
            (row, column - 1),
            (row, column + 1),
        }:
            new = time + spec["time"][r][c], risk + spec["risk"][r][c]
            if not any(a <= new[0] and b <= new[1] for a, b in pairs[r, c]):
                pairs[r, c] = {(a, b) for a, b in pairs[r, c] if a < new[0] or b < new[1]} | {new}
                waiting.append(((r, c), *new))
    return sorted(pairs[tuple(spec["goal"])])


def test_a_budget_aims_at_a_point_that_no_weighted_sum_finds():
    for spec, row in specs("multi-objective", "risk_budget"):
        front = front_by_relaxation(spec)
        time, risk = next(point for point in front if point[1] <= spec["risk_budget"])
        assert time == int(row["optimum"])
        assert any(
            a[0] < time < b[0] and risk > np.interp(time, (a[0], b[0]), (a[1], b[1]))
            for a, b in combinations(front, 2)
        )


def test_the_smallest_sampled_front_matches_brute_force():
    row = next(row for row in sampled("geo", "multi-objective") if row["kind"] == "pareto-v1")
    front = json.loads(row["optimum"])
    assert front == oracle.front(json.loads(row["spec"]))
    assert all(a[0] < b[0] and a[1] > b[1] for a, b in pairwise(front))
