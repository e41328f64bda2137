"""The maker of `tradeoff-v1`."""

from collections.abc import Callable, Mapping
from random import Random

from gridplan._answers import Cell
from gridplan._errors import TaskError
from gridplan._kinds.geo.criteria import DISTANCE
from gridplan._kinds.geo.tradeoff import Tradeoff, path_score
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo import journeys, paths
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.fronts import efficient_paths
from gridplan_builder._geo.grid_picture import with_paths
from gridplan_builder._geo.lattice import only_towards
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import Scene

KIND = "tradeoff-v1"


def _weighted(problem: Tradeoff, weights: Mapping[str, float]) -> list[Cell] | None:
    return journeys.best_path(problem.journey, journeys.move_costs(problem.journey, weights))


def _within_budget(problem: Tradeoff, budget: int, turn_away: bool = True) -> list[Cell] | None:
    found = efficient_paths(problem.journey, budget, turn_away)
    return next((each.path for each in found), None)


def try_solving(problem: Tradeoff) -> Solution | None:
    budget = problem.risk_budget
    path = (
        _weighted(problem, problem.weights) if budget is None else _within_budget(problem, budget)
    )
    return None if path is None else paths.solution(path, path_score(problem, path), "score")


def solve(problem: Tradeoff) -> Solution:
    if best := try_solving(problem):
        return best
    if problem.risk_budget is None or (safest := _weighted(problem, {"risk": 1})) is None:
        raise journeys.walled_off()
    raise TaskError(
        f"spec.risk_budget is {problem.risk_budget}, but the safest path has a risk of "
        f"{problem.journey.total('risk', safest)}; raise it"
    )


def _tables(problem: Tradeoff) -> list[str]:
    """The tables that matter."""
    if problem.risk_budget is not None:
        return ["time", "risk"]
    return [name for name in problem.weights if name != DISTANCE]


def _aim(problem: Tradeoff) -> str:
    if problem.risk_budget is not None:
        return f"the least time with a risk of at most {problem.risk_budget}"
    terms = (f"{weight} * {name}" for name, weight in problem.weights.items())
    return f"the least score, where score = {' + '.join(terms)}"


def prompt(problem: Tradeoff) -> str:
    weighted = problem.risk_budget is None
    wanted = "the best path" if weighted else "the fastest path within a risk budget"
    aim = f"The path must have {_aim(problem)}."
    if DISTANCE in problem.weights:
        aim += " A path's distance is its number of moves."
    aim += " Any such path is accepted." + (f" {text.ROUNDING}" if weighted else "")
    closing = text.closing(
        '{"path": [[row, column], [row, column], ...], "score": number}',
        f'{text.PATH_FIELD} "score" is its {"score" if weighted else "time"}.',
    )
    return "\n\n".join(
        [*journeys.description(problem.journey, wanted, _tables(problem)), aim, closing]
    )


def canonical(problem: Tradeoff) -> str:
    return journeys.canonical(
        problem.journey, _tables(problem), [problem.weights, problem.risk_budget]
    )


def _lazily(policy: Callable[[Tradeoff], list[Cell] | None]) -> Callable[[Tradeoff], str]:
    return lambda problem: paths.submission(policy(problem), problem.journey.start)


def _only(name: str) -> Callable[[Tradeoff], str | None]:
    """The policy that looks at one criterion, where others count too."""

    def policy(problem: Tradeoff) -> str | None:
        exact = problem.risk_budget is None and list(problem.weights) == [name]
        if exact or name not in (DISTANCE, *_tables(problem)):
            return None
        return paths.submission(_weighted(problem, {name: 1}), problem.journey.start)

    return policy


def head_for_the_goal(problem: Tradeoff) -> list[Cell]:
    return paths.head_for_goal(problem.journey.grid, problem.journey.start, problem.journey.goal)


def never_turn_away(problem: Tradeoff) -> list[Cell] | None:
    journey = problem.journey
    if problem.risk_budget is not None:
        return _within_budget(problem, problem.risk_budget, turn_away=False)
    costs = journeys.move_costs(journey, problem.weights)
    return journeys.best_path(journey, only_towards(costs, journey.start, journey.goal))


def equal_weights(problem: Tradeoff) -> list[Cell] | None:
    return _weighted(problem, dict.fromkeys([*problem.weights, *_tables(problem)], 1))


def best_weighted_sum(problem: Tradeoff) -> str | None:
    """The fastest path within the budget that any weighting of time and risk finds."""
    journey, budget = problem.journey, problem.risk_budget
    if budget is None:
        return None

    def found(on_time: int, on_risk: int) -> tuple[int, int, list[Cell]]:
        path = _weighted(problem, {"time": on_time, "risk": on_risk}) or [journey.start]
        return journey.total("time", path), journey.total("risk", path), path

    fast, safe = found(1, 0), found(0, 1)
    # The weights under which the two paths tie find a point of the hull between them, if any.
    while fast[1] > budget >= safe[1]:
        on_time, on_risk = fast[1] - safe[1], safe[0] - fast[0]
        middle = found(on_time, on_risk)
        if on_time * (middle[0] - fast[0]) + on_risk * (middle[1] - fast[1]) >= 0:
            break
        fast, safe = (middle, safe) if middle[1] > budget else (fast, middle)
    return paths.submission((fast if fast[1] <= budget else safe)[2], journey.start)


def guess(problem: Tradeoff, rng: Random) -> str:
    journey = problem.journey
    path = paths.wander(journey.start, journey.goal, journey.grid.steps, rng)
    return paths.submission(path, journey.start)


def picture(task: Task[Tradeoff], attempt: Attempt | None) -> Scene:
    journey = task.problem.journey
    scene = journeys.scene(journey, _tables(task.problem), [_aim(task.problem)])
    return with_paths(scene, journey.grid, task.answer, attempt)


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=paths.difficulty_by_moves,
    shortcuts={
        "head for the goal": _lazily(head_for_the_goal),
        "equal weights": _lazily(equal_weights),
        "fastest": _only("time"),
        "safest": _only("risk"),
        "cheapest": _only("cost"),
        "never turn away": _lazily(never_turn_away),
        "fewest steps": _only(DISTANCE),
        "best weighted sum": best_weighted_sum,
    },
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
