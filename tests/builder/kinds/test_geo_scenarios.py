"""The `scenarios` tier against brute force, and what the three later tiers have in common."""

import math
from itertools import permutations
from random import Random

import pytest

import gridplan
from gridplan._grading.grading import read_task
from gridplan_builder._kinds.geo.navigation import fastest
from gridplan_builder._tasks.baselines import ESSAY, baseline_scores, by_tier
from gridplan_builder._tasks.maker import maker_of
from tests.support.oracles.ground import (
    free_cells,
    least_costs,
    moves,
    optimum_or_none,
    random_ground,
    tasks,
)
from tests.support.samples import sampled, tagged

COMPASS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]
later_tiers = pytest.mark.parametrize("tier", ["coordinates", "algorithms", "scenarios"])


def earliest_return(spec):
    """Tries every order of the stops."""
    least, depot, orders, best = least_costs(spec), tuple(spec["depot"]), spec["orders"], math.inf
    # An order's first mention is its pickup and its second its delivery.
    for sequence in set(permutations([*range(len(orders))] * 2)):
        here, time, aboard = depot, 0, set()
        for index in sequence:
            order, aboard = orders[index], aboard ^ {index}
            there = tuple(order["pickup" if index in aboard else "delivery"])
            here, time = there, time + least[here][there]
            if index not in aboard and "window" in order:
                opens, closes = order["window"]
                time = max(time, opens) if time <= closes + 1e-9 else math.inf
            if sum(orders[each]["load"] for each in aboard) > spec["capacity"]:
                time = math.inf
        best = min(best, time + least[here][depot])
    return best if best < math.inf else None


def test_sampled_rounds_match_brute_force():
    for spec, optimum, _ in tasks("scenarios", "logistics-v1", hardest=4):
        assert optimum == pytest.approx(earliest_return(spec), abs=1e-6)


def test_any_small_round_matches_brute_force():
    rng, results = Random(0), []
    for _ in range(80):
        spec = random_ground(rng, 3, 3)
        cells = free_cells(spec)
        spec |= {"depot": rng.choice(cells), "capacity": rng.randint(2, 4), "orders": []}
        for opens in rng.choices(range(14), k=rng.randint(1, 3)):
            order = {"pickup": rng.choice(cells), "delivery": rng.choice(cells), "load": 2}
            spec["orders"].append(order | {"window": [opens, opens + rng.randint(0, 8)]})
        results.append(earliest_return(spec))
        assert optimum_or_none("logistics-v1", spec) == pytest.approx(results[-1], abs=1e-6)
    assert 10 < results.count(None) < 70


def test_sampled_missions_match_every_order_of_victims():
    for spec, optimum, _ in tasks("scenarios", "rescue-v1", hardest=4):
        least, base, best = least_costs(spec), tuple(spec["base"]), 0
        for sequence in permutations(spec["victims"]):
            here, time, value = base, 0, 0
            for victim in sequence:
                there = tuple(victim["at"])
                here, time = there, time + least[here][there]
                value += victim["value"] * (time <= victim["deadline"])
                best = max(best, value * (time + least[here][base] <= spec["time_limit"]))
        assert optimum == best < sum(victim["value"] for victim in spec["victims"])


def most_saved(spec, steps, here, time=0, saved=frozenset()):
    """Tries every walk, cell by cell."""
    if time > spec["time_limit"]:
        return 0
    victims = spec["victims"]
    saved |= {
        n for n, each in enumerate(victims) if each["at"] == here and time <= each["deadline"]
    }
    onward = (most_saved(spec, steps, b, time + cost, saved) for (a, b), cost in steps if a == here)
    return max([sum(victims[n]["value"] for n in saved) * (here == spec["base"]), *onward])


def test_any_small_mission_matches_every_walk():
    rng = Random(0)
    for _ in range(40):
        spec = random_ground(rng, 2, 4)
        base, *cells = rng.sample(free_cells(spec), 5)
        victims = [
            {"at": at, "value": rng.randint(1, 9), "deadline": rng.randint(1, 6)} for at in cells
        ]
        spec |= {"base": base, "time_limit": rng.randint(4, 7), "victims": victims}
        expected = most_saved(spec, moves(spec).items(), base)
        assert (optimum_or_none("rescue-v1", spec) or 0) == expected


def fewest_ticks(spec, horizon=40):
    """Follows every state that the robot can be in, tick by tick, with no bound or pruning."""
    steps, battery, turn = moves(spec), spec["battery"], 8 // spec["neighbours"]
    chargers, full = set(map(tuple, battery["chargers"])), battery["capacity"]
    states = {(tuple(spec["start"]), COMPASS.index(spec["heading"]), full)}
    for tick in range(1, horizon):
        hops = [[tuple(loop[t % len(loop)]) for t in (tick - 1, tick)] for loop in spec["patrols"]]
        following = set()
        for at, eighths, charge in states:
            angle = eighths * math.pi / 4
            ahead = at[0] - round(math.cos(angle)), at[1] + round(math.sin(angle))
            options = [
                (ahead, eighths, charge - steps.get((at, ahead), math.inf)),
                (at, (eighths + turn) % 8, charge - battery["turn"]),
                (at, (eighths - turn) % 8, charge - battery["turn"]),
                (at, eighths, min(full, charge + battery["recharge"] * (at in chargers))),
            ]
            following |= {
                (to, facing, round(left, 9))
                for to, facing, left in options
                if left > -1e-7 and not any(b == to or (a, b) == (to, at) for a, b in hops)
            }
        states = following
        if any(at == tuple(spec["goal"]) for at, _, _ in states):
            return tick
    return None


def test_sampled_drives_match_brute_force_and_both_limits_bind():
    for spec, optimum, _ in tasks("scenarios", "navigation-v1", hardest=3):
        assert optimum == fewest_ticks(spec)
        assert fewest_ticks(spec | {"patrols": []}) < optimum
        tireless = spec["battery"] | {"capacity": 999, "turn": 0, "recharge": 0}
        assert fewest_ticks(spec | {"battery": tireless}) < optimum


def test_any_small_drive_matches_brute_force():
    rng, results = Random(0), []
    for _ in range(80):
        spec = random_ground(rng, 2, 4)
        start, goal, *cells = rng.sample(free_cells(spec), 4)
        beats = [ends for ends in moves(spec) if ends[0] != start]
        battery = {"capacity": rng.randint(2, 5), "turn": rng.randint(0, 1), "chargers": cells}
        spec |= {
            "start": start,
            "goal": goal,
            "heading": rng.choice(COMPASS[:: 8 // spec["neighbours"]]),
            "battery": battery | {"recharge": rng.randint(0, 2)},
            "patrols": [[a, *[b] * rng.randint(1, 2)] for a, b in rng.sample(beats, 2)],
        }
        results.append(fewest_ticks(spec))
        assert optimum_or_none("navigation-v1", spec) == results[-1], spec
    assert 10 < results.count(None) < 70


def test_the_drivers_search_stops_at_its_limit():
    *_, row = tasks("scenarios", "navigation-v1")[-1]
    with pytest.raises(gridplan.TaskError, match="more than 20 steps"):
        fastest(read_task(row).problem, 20)


@later_tiers
def test_a_perfect_reply_reaches_a_rubric_of_one(tier):
    for row in sampled("geo", tier):
        reply = f"{maker_of(row['kind']).essay}\n{tagged(row['answer'])}"
        assert gridplan.score(row, reply, "rubric") == pytest.approx(1), row["spec"]


@later_tiers
def test_laziness_earns_little(tier):
    rows = sampled("geo", tier)
    scores = by_tier(baseline_scores(rows))[tier]
    assert scores.pop(ESSAY) <= 0.2
    assert max(scores.values()) <= 0.25
