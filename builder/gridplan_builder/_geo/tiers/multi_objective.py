"""The tier `multi-objective`: a weighted score, a budget of risk and the whole Pareto front."""

from functools import partial
from itertools import pairwise
from random import Random

from gridplan._kinds.geo.criteria import Journey, parse_journey
from gridplan._kinds.geo.grid import Grid
from gridplan._kinds.geo.pareto import replay as replay_front
from gridplan._kinds.geo.tradeoff import replay as replay_path
from gridplan_builder._geo import pareto, tradeoff
from gridplan_builder._geo.fronts import efficient_paths, supported
from gridplan_builder._geo.landscape import between, facing_cells, obstacles, smooth_field
from gridplan_builder._geo.paths import defeats_shortcuts
from gridplan_builder._geo.tiers.crossings import Spec
from gridplan_builder._makers import Solution
from gridplan_builder._sampling import OneByOne, Stratum

WEIGHTED_SIZES = (5, 6, 7, 9, 11)
BUDGET_SIZES = (5, 6, 7, 8, 10)
FRONT_SIZES = (4, 5, 6, 6, 7)
FRONT_POINTS = ((3,), (3, 4), (4, 5), (5, 6), (6, 7, 8))


def _journey(rng: Random, size: int) -> Spec | None:
    """Time and risk from 1 to 9 that pull against each other: the quick cells are the risky."""
    rows = obstacles(rng, size, size, rng.uniform(0, 0.12), longest=2)
    if (ends := facing_cells(rng, Grid(tuple(rows)))) is None:
        return None
    field = smooth_field(rng, size, size, 1.5)
    return {
        "grid": rows,
        "start": list(ends[0]),
        "goal": list(ends[1]),
        "time": _digits(rng, field),
        "risk": _digits(rng, [[1 - value for value in line] for line in field]),
    }


def _digits(rng: Random, field: list[list[float]]) -> list[list[int]]:
    """The field with noise, pushed towards the ends of 1 to 9 so that detours can pay."""
    return [
        [min(9, max(1, int(value * 12 + rng.random() * 8 - 5.5))) for value in line]
        for line in field
    ]


def weighted(seed: int, difficulty: int) -> Spec | None:
    """The direct way looks good on the light criteria and is bad on the heavy one."""
    rng, size = Random(seed), WEIGHTED_SIZES[difficulty - 1]
    if (spec := _journey(rng, size)) is None:
        return None
    heavy, *light = names = rng.sample(("risk", "time", "cost"), 3)
    spec["cost"] = _digits(rng, smooth_field(rng, size, size, 1.5))
    spec[heavy] = [rng.choices((1, 1, 2, 3, 4), k=size) for _ in range(size)]
    for row, column in between(spec["start"], spec["goal"]):
        spec[heavy][row][column] = rng.randint(6, 9)
        for name in light:
            spec[name][row][column] = rng.randint(1, 4)
    shares = rng.randint(5, 9), rng.randint(1, 3), rng.randint(1, 3)
    weights = dict(zip(names, shares, strict=True))
    return spec | {"weights": weights | {"distance": rng.randint(1, 3)}}


def budgeted(seed: int, difficulty: int) -> Spec | None:
    """The budget admits a point off the front's convex hull, and no faster one."""
    rng = Random(seed)
    if (spec := _journey(rng, BUDGET_SIZES[difficulty - 1])) is None:
        return None
    journey = parse_journey(spec)
    front = list(efficient_paths(journey))
    hull = supported(front)
    direct = sum(abs(here - there) for here, there in zip(journey.start, journey.goal, strict=True))
    budgets = [
        range(point.risk, faster.risk)
        for faster, point in pairwise(front)
        if point not in hull and len(point.path) - 1 > direct
    ]
    return spec | {"risk_budget": rng.choice(rng.choice(budgets))} if budgets else None


def front(seed: int, difficulty: int) -> Spec | None:
    return _journey(Random(seed), FRONT_SIZES[difficulty - 1])


def _has_points(points: tuple[int, ...], journey: Journey, best: Solution) -> bool:
    return len(best.optimum) in points and defeats_shortcuts(
        replay_front, pareto.MAKER, journey, best
    )


_hard = partial(defeats_shortcuts, replay_path, tradeoff.MAKER)

TIERS = {
    "multi-objective": [
        Stratum(kind, difficulty, sampler, label=label)
        for difficulty, points in enumerate(FRONT_POINTS, 1)
        for kind, sampler, label in (
            (tradeoff.KIND, OneByOne(weighted, _hard, solve=tradeoff.try_solving), "weights"),
            (tradeoff.KIND, OneByOne(budgeted, _hard), "budget"),
            (
                pareto.KIND,
                OneByOne(front, partial(_has_points, points), solve=pareto.try_solving),
                "",
            ),
        )
    ]
}
