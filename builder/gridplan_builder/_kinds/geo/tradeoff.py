"""`tradeoff-v1`: its solver, prompt, baselines, picture and sampler."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from random import Random

from gridplan import TaskError
from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.grid import DISTANCE, parse_criteria
from gridplan._kinds.geo.tradeoff import KIND, Tradeoff, path_score
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, Solution
from gridplan_builder._tasks.search import greedy_walk
from .shared import criteria, grid_search
from .shared.criteria import best_path, pareto_paths
from .shared.grid_picture import grid_views, with_paths
from .shared.grid_search import path_submission
from .shared.random_maps import Spec, between, manhattan, smooth_field
from .shared.reasoning import ESSAY
from .shared.text import PATH_FIELD, ROUNDING, closing_text


def _within_budget(problem: Tradeoff, budget: int, turn_away: bool = True) -> list[Cell] | None:
    found = pareto_paths(problem, budget, turn_away)
    return next((each.path for each in found), None)


def try_solving(problem: Tradeoff) -> Solution | None:
    budget = problem.risk_budget
    path = (
        best_path(problem, problem.weights) if budget is None else _within_budget(problem, budget)
    )
    return grid_search.path_solution(path, path_score(problem, path), "score") if path else None


def solve(problem: Tradeoff) -> Solution:
    if best := try_solving(problem):
        return best
    if problem.risk_budget is None or (safest := best_path(problem, {"risk": 1})) is None:
        raise TaskError(criteria.WALLED_OFF)
    raise TaskError(
        f"spec.risk_budget is {problem.risk_budget}, but the safest path has a risk of "
        f"{problem.total('risk', safest)}; raise it"
    )


def _aim(problem: Tradeoff) -> str:
    if problem.risk_budget is not None:
        return f"the least time with a risk of at most {problem.risk_budget}"
    terms = (f"{weight} * {name}" for name, weight in problem.weights.items())
    return f"the least score, where score = {' + '.join(terms)}"


def prompt(problem: Tradeoff, view: str = TEXT) -> str:
    weighted = problem.risk_budget is None
    wanted = "the best path" if weighted else "the fastest path within a risk budget"
    aim = f"The path must have {_aim(problem)}."
    if DISTANCE in problem.weights:
        aim += " A path's distance is its number of moves."
    aim += " Any such path is accepted." + (f" {ROUNDING}" if weighted else "")
    closing = closing_text(
        '{"path": [[row, column], [row, column], ...], "score": number}',
        f'{PATH_FIELD} "score" is its {"score" if weighted else "time"}.',
    )
    return "\n\n".join([*criteria.paragraphs(problem, wanted, view), aim, closing])


def _only(name: str) -> Callable[[Tradeoff], str | None]:
    """The baseline that minimises one criterion and ignores the others."""

    def policy(problem: Tradeoff) -> str | None:
        exact = problem.risk_budget is None and list(problem.weights) == [name]
        if exact or name not in (DISTANCE, *problem.tables):
            return None
        return path_submission(best_path(problem, {name: 1}), problem.start)

    return policy


def never_turn_away(problem: Tradeoff) -> str:
    start, goal, budget = problem.start, problem.goal, problem.risk_budget
    if budget is not None:
        return path_submission(_within_budget(problem, budget, turn_away=False), start)
    costs = grid_search.only_towards(criteria.weighted_costs(problem, problem.weights), start, goal)
    return grid_search.cheapest_submission(costs, start, goal)


def equal_weights(problem: Tradeoff) -> str:
    weights = dict.fromkeys([*problem.weights, *problem.tables], 1)
    return path_submission(best_path(problem, weights), problem.start)


def best_weighted_sum(problem: Tradeoff) -> str | None:
    """The fastest path within the budget that any weighting of time and risk finds."""
    if (budget := problem.risk_budget) is None:
        return None

    def found(on_time: int, on_risk: int) -> tuple[int, int, list[Cell]]:
        path = best_path(problem, {"time": on_time, "risk": on_risk}) or [problem.start]
        return problem.total("time", path), problem.total("risk", path), path

    fast, safe = found(1, 0), found(0, 1)
    # The weights under which the two paths tie find a point of the hull between them, if any.
    while fast[1] > budget >= safe[1]:
        on_time, on_risk = fast[1] - safe[1], safe[0] - fast[0]
        middle = found(on_time, on_risk)
        if on_time * (middle[0] - fast[0]) + on_risk * (middle[1] - fast[1]) >= 0:
            break
        fast, safe = (middle, safe) if middle[1] > budget else (fast, middle)
    return path_submission((fast if fast[1] <= budget else safe)[2], problem.start)


def picture(task: Task[Tradeoff], attempt: Attempt | None) -> Scene:
    return with_paths(criteria.scene(task.problem, _aim(task.problem)), task, attempt)


FILTERS: Mapping[str, Policy[Tradeoff]] = {
    "head for the goal": grid_search.path_baseline(criteria.graph, greedy_walk),
    "equal weights": equal_weights,
    "fastest": _only("time"),
    "safest": _only("risk"),
    "cheapest": _only("cost"),
    "never turn away": never_turn_away,
    "fewest steps": _only(DISTANCE),
    "best weighted sum": best_weighted_sum,
}

MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=lambda problem: criteria.canonical(problem, [problem.weights, problem.risk_budget]),
    difficulty=grid_search.difficulty_by_moves,
    baselines=FILTERS,
    guess=partial(grid_search.path_guess, criteria.graph),
    picture=picture,
    views=grid_views(prompt, criteria.view_parts),
    essay=ESSAY,
)


# The sampler.

WEIGHTED_SIZES = (5, 6, 7, 9, 11)
BUDGET_SIZES = (5, 6, 7, 8, 10)


def propose_weighted(seed: int, difficulty: int) -> Spec | None:
    """The direct way is good on the low-weight criteria and bad on the high-weight one."""
    rng, size = Random(seed), WEIGHTED_SIZES[difficulty - 1]
    if (spec := criteria.random_criteria(rng, size)) is None:
        return None
    heavy, *light = names = rng.sample(("risk", "time", "cost"), 3)
    spec["cost"] = criteria.noisy_digits(rng, smooth_field(rng, size, size, 1.5))
    spec[heavy] = [rng.choices((1, 1, 2, 3, 4), k=size) for _ in range(size)]
    for row, column in between(spec["start"], spec["goal"]):
        spec[heavy][row][column] = rng.randint(6, 9)
        for name in light:
            spec[name][row][column] = rng.randint(1, 4)
    shares = rng.randint(5, 9), rng.randint(1, 3), rng.randint(1, 3)
    weights = dict(zip(names, shares, strict=True))
    return spec | {"weights": weights | {"distance": rng.randint(1, 3)}}


def propose_budgeted(seed: int, difficulty: int) -> Spec | None:
    """The budget admits a point off the front's convex hull, and no faster one."""
    rng = Random(seed)
    if (spec := criteria.random_criteria(rng, BUDGET_SIZES[difficulty - 1])) is None:
        return None
    front = list(pareto_paths(parse_criteria(spec)))
    hull = criteria.convex_hull(front)
    direct = manhattan(spec["start"], spec["goal"])
    budgets = [
        range(point.risk, faster.risk)
        for faster, point in pairwise(front)
        if point not in hull and len(point.path) - 1 > direct
    ]
    return spec | {"risk_budget": rng.choice(rng.choice(budgets))} if budgets else None


_hard = partial(grid_search.is_hard_path, KIND, FILTERS)
STRATA = [
    Stratum(KIND, difficulty, sampler, label=label)
    for difficulty in DIFFICULTIES
    for sampler, label in (
        (RejectionSampler(propose_weighted, _hard, solve=try_solving), "weights"),
        (RejectionSampler(propose_budgeted, _hard), "budget"),
    )
]
