"""The `algorithms` tier against plain searches and brute force."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import pairwise, permutations
from random import Random

import pytest

from gridplan._kinds.geo.roadmap import touches
from gridplan_builder._kinds.geo.roadmap import propose
from tests.support.oracles.ground import (
    free_cells,
    least_costs,
    moves,
    optimum_or_none,
    random_ground,
    tasks,
)

ORDER = [(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def search_as_prompted(spec, name):
    """The frontier is a list in order of joining, so `min` breaks ties as the prompt says."""
    legal, start, goal = moves(spec), tuple(spec["start"]), tuple(spec["goal"])
    g, frontier, expansions = {start: 0}, [start], 0

    def h(at):
        gaps = abs(at[0] - goal[0]), abs(at[1] - goal[1])
        return spec["weight"] * (sum if spec["neighbours"] == 4 else max)(gaps)

    keys = {"BFS": lambda _: 0, "Dijkstra": g.get, "greedy": h, "A*": lambda at: g[at] + h(at)}
    while frontier:
        frontier.remove(here := min(frontier, key=keys[name]))
        expansions += 1
        if here == goal:
            return {"cost": g[goal], "expansions": expansions}
        for there in [(here[0] + down, here[1] + right) for down, right in ORDER]:
            if (here, there) not in legal:
                continue
            cost = g[here] + spec["cost"][there[0]][there[1]]
            if there not in g:
                frontier.append(there)
                g[there] = cost
            elif there in frontier and name in ("Dijkstra", "A*"):
                g[there] = min(g[there], cost)
    return None


def test_every_search_does_what_the_prompt_says():
    for spec, optimum, _ in tasks("algorithms", "search-choice-v1"):
        assert optimum == {name: search_as_prompted(spec, name) for name in optimum}


def test_each_search_wins_alone_and_no_cheap_cue_tells_which():
    winners = defaultdict(Counter)
    for spec, runs, _ in tasks("algorithms", "search-choice-v1"):
        (best, name), (second, _), *_ = sorted(
            ((run["cost"], run["expansions"]), name) for name, run in runs.items()
        )
        assert second >= (best[0], best[1] + 2)
        gaps = [abs(a - b) for a, b in zip(spec["start"], spec["goal"], strict=True)]
        costs = sorted(spec["cost"][row][column] for row, column in free_cells(spec))
        apart = (sum if spec["neighbours"] == 4 else max)(gaps)
        winners[spec["neighbours"], spec["weight"], apart, *costs][name] += 1
    assert list(winners.values()) == [{"BFS": 1, "Dijkstra": 1, "greedy": 1, "A*": 1}] * 5


def greatest_ratios(spec):
    """For each heuristic, the greatest share of a cell's true cost that it estimates."""
    goal, least = tuple(spec["goal"]), least_costs(spec)
    metrics = {
        "manhattan": lambda a, b: a + b,
        "chebyshev": max,
        "euclidean": math.hypot,
        "octile": lambda a, b: abs(a - b) + min(a, b) * 2**0.5,
    }
    return [
        max(
            each["scale"] * metrics[each["metric"]](abs(r - goal[0]), abs(c - goal[1])) / to[goal]
            for (r, c), to in least.items()
            if (r, c) != goal
        )
        for each in spec["heuristics"]
    ]


def test_sampled_heuristics_are_judged_rightly_clearly_and_evenly():
    found = tasks("algorithms", "heuristics-v1", hardest=3)
    for spec, optimum, _ in found:
        ratios = greatest_ratios(spec)
        assert optimum == [ratio <= 1 for ratio in ratios]
        assert all(abs(ratio - 1) > 0.029 for ratio in ratios)
    assert [sum(labels) for labels in zip(*(each[1] for each in found), strict=True)] == [9] * 3


def test_admissibility_matches_all_pairs_costs_on_any_ground():
    rng = Random(0)
    for _ in range(60):
        spec = random_ground(rng, 3, 4)
        spec["goal"] = rng.choice(free_cells(spec))
        spec["heuristics"] = [
            {"metric": metric, "scale": rng.choice((0.5, 1, 1.5, 2))}
            for metric in ("manhattan", "octile", "euclidean", "chebyshev")
        ]
        expected = [ratio < 1 + 1e-9 for ratio in greatest_ratios(spec)]
        assert optimum_or_none("heuristics-v1", spec) == expected


def clips(here, there, box):
    """Whether any part of the segment is left when it is cut to the box, axis by axis."""
    first, last = 0, 1
    for start, end, low, high in zip(here, there, box[:2], box[2:], strict=True):
        if start != end:
            enters, leaves = sorted(Fraction(side - start, end - start) for side in (low, high))
            first, last = max(first, enters), min(last, leaves)
        elif not low <= start <= high:
            return False
    return first <= last


def test_collisions_match_exact_clipping():
    rng = Random(0)
    for _ in range(4000):
        x, y, to_x, to_y, left, low = (rng.randint(0, 6) for _ in range(6))
        case = (x, y), (to_x, to_y), (left, low, left + rng.randint(0, 3), low + rng.randint(0, 3))
        assert touches(*case) == clips(*case), case


def test_roadmaps_match_brute_force():
    drawn = (propose(seed, 1) for seed in range(30))
    hard = (spec for spec, *_ in tasks("algorithms", "roadmap-v1", hardest=1))
    for spec in (*hard, *filter(None, drawn)):
        start, goal, *samples = map(tuple, (spec["start"], spec["goal"], *spec["samples"]))
        edges = {
            ends: math.dist(*ends)
            for ends in permutations((start, goal, *samples), 2)
            if math.dist(*ends) <= spec["radius"]
            and not any(clips(*ends, box) for box in spec["obstacles"])
        }
        lengths = (
            sum(edges.get(ends, math.inf) for ends in pairwise((start, *stops, goal)))
            for count in range(len(samples) + 1)
            for stops in permutations(samples, count)
        )
        optimum = optimum_or_none("roadmap-v1", spec) or math.inf
        assert optimum == pytest.approx(min(lengths), abs=1e-6)
