"""The report's statistics, against scipy's own, enumeration and simulation."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from gridplan_cli._reporting.measure.estimates import (
    paired_difference,
    pass_at_k,
    success_interval,
    useful_ks,
)

TRIALS = 1000
# 95%, less three standard errors of the simulation.
MIN_COVERAGE = 0.929


def single(solved, tasks, copies=1):
    return +Counter({(copies, copies): solved, (copies, 0): tasks - solved})


@pytest.mark.parametrize(("solved", "tasks"), [(0, 1), (1, 1), (0, 20), (20, 20), (37, 128)])
@pytest.mark.parametrize("copies", [1, 8])
def test_replies_that_agree_give_the_exact_interval_of_their_tasks(solved, tasks, copies):
    exact = stats.binomtest(solved, tasks).proportion_ci(method="exact")
    assert success_interval(single(solved, tasks, copies)) == pytest.approx(tuple(exact))


def test_one_task_says_little_however_often_it_is_tried():
    low, high = success_interval({(1000, 500): 1})
    assert low < 0.05 and high > 0.95


def test_replies_that_vary_within_tasks_narrow_the_interval():
    low, high = success_interval({(8, 3): 32, (8, 4): 64, (8, 5): 32})
    by_task = stats.binomtest(64, 128).proportion_ci(method="exact")
    assert by_task[0] + 0.04 < low < 0.5 < high < by_task[1] - 0.04


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "most_replies"), [(5, 8), (30, 1), (30, 16), (128, 4)])
@pytest.mark.parametrize(("truth", "likeness"), [(0.03, 1), (0.5, 0.1), (0.5, 100), (0.8, 2)])
def test_the_interval_covers_the_truth(tasks, most_replies, truth, likeness):
    rng = np.random.default_rng(1)
    chances = rng.beta(truth * likeness, (1 - truth) * likeness, (TRIALS, tasks))
    replies = rng.integers(1, most_replies + 1, chances.shape)
    runs = np.dstack([replies, rng.binomial(replies, chances)]).tolist()
    low, high = np.array([success_interval(Counter(map(tuple, run))) for run in runs]).T
    assert np.mean((low <= truth) & (truth <= high)) >= MIN_COVERAGE
    assert np.mean(high - low) < 1.3 * 1.96 / np.sqrt(tasks)


@pytest.mark.parametrize(("tasks", "replies"), [(5, 1), (30, 1), (30, 8), (128, 4)])
@pytest.mark.parametrize(("first", "second"), [(0.02, 0.02), (0.4, 0.6), (0.9, 0.1)])
def test_the_paired_interval_covers_the_truth(tasks, replies, first, second):
    rng = np.random.default_rng(2)
    hardness, is_fixed = rng.random((2, TRIALS, tasks))
    one, other = (
        rng.binomial(replies, np.where(is_fixed < 0.6, hardness < skill, skill))
        for skill in (first, second)
    )
    runs = ((other - one) / replies).tolist()
    low, high = np.array([paired_difference(Counter(run))[1] for run in runs]).T
    assert np.mean((low <= second - first) & (second - first <= high)) >= MIN_COVERAGE


def test_on_many_tasks_the_paired_interval_is_that_of_a_t_test():
    differences = Counter({-1.0: 100, -0.5: 150, 0.0: 1400, 0.5: 150, 1.0: 200})
    expected = stats.ttest_1samp(list(differences.elements()), 0).confidence_interval()
    mean, interval = paired_difference(differences)
    assert mean == 0.05
    assert interval == pytest.approx(tuple(expected), abs=1e-4)


def test_a_few_tasks_prove_neither_a_difference_nor_equality():
    assert paired_difference({1.0: 1}) == (1, (-1, 1))
    mean, (low, high) = paired_difference({0.0: 10})
    assert mean == 0 and low < -0.15 and high > 0.15


@pytest.mark.parametrize("k", range(1, 8))
def test_pass_at_k_is_the_mean_over_every_choice_of_k_replies(k):
    tasks = [[True] * c + [False] * (n - c) for n in range(1, 8) for c in range(n + 1)]
    shares = [np.mean([any(pick) for pick in combinations(t, k)]) for t in tasks if len(t) >= k]
    scores = Counter((len(task), sum(task)) for task in tasks)
    assert pass_at_k(scores, k) == (pytest.approx(np.mean(shares)), len(shares))


@pytest.mark.parametrize(("most", "ks"), [(1, [1]), (4, [1, 2, 4]), (6, [1, 2, 4, 6])])
def test_k_doubles_up_to_the_most_replies(most, ks):
    assert useful_ks({(1, 0): 1, (most, 1): 1}) == ks
