import math
from random import Random

import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from benchmarks.coverage import SCENARIOS, covers, simulate, true_level, width
from gridplan_cli._reporting.measure.crossing import half_level, level_difference, non_increasing

LEVELS = range(1, 11)


def cliff(last_solved, levels=LEVELS, tier="tour"):
    return {(tier, level): (8, 8 * (level <= last_solved)) for level in levels}


def shares(*values, tasks=10):
    return {("tour", level): (tasks, tasks * value) for level, value in enumerate(values, 1)}


def ragged_pair(rng):
    """Uneven and empty cells with fractional successes, and the same with a few more successes."""
    cells = [(tier, level) for tier in "abc" for level in LEVELS]
    ability = rng.uniform(0, 11)
    fewer = {}
    for tier, level in rng.sample(cells, rng.randint(1, len(cells))):
        tasks = rng.choice([1, 2, 8, 40])
        share = 0.5 + 0.1 * (ability - level) + rng.gauss(0, 0.3)
        fewer[tier, level] = (tasks, tasks * min(1, max(0, share)))
    cell = rng.choice(list(fewer))
    tasks, solved = fewer[cell]
    return fewer, {**fewer, cell: (tasks, rng.uniform(solved, tasks))}


def ends(interval):
    low, high = interval
    return [-math.inf if low is None else low, math.inf if high is None else high]


def level_and_ends(counts):
    found = half_level(counts)
    level = {None: found["level"], "below": -math.inf, "above": math.inf}[found["beyond"]]
    return np.array([level, *ends(found["interval"])])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "tasks", "widest"),
    [
        ("slope 1", 8, 1.25),
        ("slope 1, ceiling 80%", 8, 1.6),
        ("slope 3, ceiling 80%", 40, 0.7),
        ("cliff, ceiling 80%", 8, 0.7),
        ("three tiers fall 5 levels before two", 8, 2.5),
        ("one tier never solved", 8, 1.25),
    ],
)
def test_the_interval_covers_the_truth_and_is_narrow(scenario, tasks, widest):
    rng = np.random.default_rng(7)
    tiers = SCENARIOS[scenario]
    covered, widths = [], []
    for ability in rng.uniform(4.5, 6.5, 80):
        interval = half_level(simulate(rng, tiers, ability, tasks))["interval"]
        covered.append(covers(interval, true_level(tiers, ability)))
        widths.append(width(interval, 1, 10))
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < widest


@pytest.mark.parametrize("last_solved", range(1, 10))
def test_a_clean_cliff_lies_halfway_between_its_levels(last_solved):
    found = half_level(cliff(last_solved))
    low, high = found["interval"]
    assert last_solved < low < found["level"] == last_solved + 0.5 < high < last_solved + 1


def test_slips_on_easy_tasks_do_not_move_the_level():
    assert half_level(shares(0.8, 0.8, 0.8, 0.8, 0.8, 0.2, 0, 0))["level"] == 5.5


def test_a_stretch_at_exactly_half_gives_its_middle():
    assert half_level(shares(1, 0.5, 0.5, 0.5, 0))["level"] == 3


@pytest.mark.parametrize(
    ("counts", "level", "interval", "beyond", "tried"),
    [
        (cliff(0), None, [None, 1], "below", [1, 10]),
        (cliff(10), None, [10, None], "above", [1, 10]),
        (cliff(8, range(3, 8)), None, [7, None], "above", [3, 7]),
        (shares(0.4, 0.4, 0.1, tasks=400), None, [None, 1], "below", [1, 3]),
        ({("tour", 4): (8, 4)}, 4, [None, None], None, [4, 4]),
        ({("tour", 4): (1, 1)}, None, [None, None], "above", [4, 4]),
    ],
)
def test_nothing_is_extrapolated(counts, level, interval, beyond, tried):
    expected = {"level": level, "interval": interval, "beyond": beyond, "tried": tried}
    assert half_level(counts) == expected


def test_tiers_count_equally_whatever_their_tasks():
    easy = {("easy", 1): (90, 90), ("easy", 2): (90, 72)}
    hard = {("hard", 1): (10, 2), ("hard", 2): (10, 0)}
    assert half_level(easy | hard)["level"] == 1.5


def test_a_tier_that_was_not_tried_further_stays_unsolved():
    hard = cliff(2, range(1, 4), "a") | cliff(2, range(1, 4), "b")
    assert 2 < half_level(hard | cliff(8))["level"] < 3


def test_more_successes_never_lower_a_level_or_an_end():
    rng = Random(0)
    for _ in range(100):
        fewer, more = ragged_pair(rng)
        level, low, high = before = level_and_ends(fewer)
        assert low <= level <= high
        assert all(before <= level_and_ends(more))


def test_a_difference_is_monotone_and_swapping_negates_it():
    rng = Random(1)
    for _ in range(25):
        fewer, more = ragged_pair(rng)
        other = {cell: (tasks, rng.uniform(0, tasks)) for cell, (tasks, _) in fewer.items()}
        difference, interval = level_difference(other, fewer)
        swapped, reverse = level_difference(fewer, other)
        assert swapped == (None if difference is None else -difference)
        assert ends(reverse) == [-end for end in reversed(ends(interval))]
        assert all(np.array(ends(interval)) <= ends(level_difference(other, more)[1]))


def test_the_order_of_cells_does_not_matter():
    counts = simulate(np.random.default_rng(0), SCENARIOS["tiers a level apart"], 5)
    assert half_level(counts) == half_level(dict(reversed(counts.items())))


@pytest.mark.slow
@pytest.mark.parametrize(("gain", "fewest", "most"), [(0, 0, 0.07), (1.5, 0.7, 1)])
def test_a_difference_covers_the_truth_and_tells_models_apart(gain, fewest, most):
    rng = np.random.default_rng(8)
    tiers = SCENARIOS["slope 1, ceiling 80%"]
    intervals = [
        level_difference(simulate(rng, tiers, ability), simulate(rng, tiers, ability + gain))[1]
        for ability in rng.uniform(4.5, 6.5, 80)
    ]
    assert np.mean([covers(interval, gain) for interval in intervals]) >= 0.9
    assert fewest <= np.mean([not covers(interval, 0) for interval in intervals]) <= most


def test_a_model_beyond_the_top_is_clearly_above_one_at_level_3():
    difference, (low, high) = level_difference(cliff(3), cliff(10))
    assert (difference, high) == (None, None)
    assert 6 < low < 6.5


def test_two_models_beyond_the_same_end_cannot_be_ranked():
    assert level_difference(cliff(10), cliff(10)) == (None, [None, None])
    assert level_difference(cliff(0), cliff(0)) == (None, [None, None])


def test_the_isotonic_regression_agrees_with_scipy():
    rng = np.random.default_rng(0)
    curves = rng.random((10, 20))
    weights = rng.uniform(1, 40, 10)
    expected = [isotonic_regression(each, weights=weights, increasing=False).x for each in curves.T]
    assert np.allclose(non_increasing(curves, weights[:, None]).T, expected)
