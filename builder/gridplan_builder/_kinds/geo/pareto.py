"""`pareto-v1`: its solver, prompt, baselines, picture and sampler."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random

from gridplan import TaskError
from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell, read_object
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo.pareto import KIND, MAX_ROUTES, failure, read_routes
from gridplan._kinds.geo.shared.grid import CriteriaGrid
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, Solution
from gridplan_builder._tasks.search import greedy_walk, random_walk
from .shared import criteria
from .shared.grid_picture import drawn_path, grid_views, read_attempt
from .shared.grid_search import check_answer_size, is_hard_path, or_refuse
from .shared.random_maps import Spec
from .shared.reasoning import ESSAY
from .shared.text import PATH_FIELD, closing_text

POINTS_BY_DIFFICULTY = (3, 4, 5, 6)
MAX_LISTED = 12


def try_solving(problem: CriteriaGrid) -> Solution | None:
    front = list(islice(criteria.pareto_paths(problem), MAX_ROUTES + 1))
    if not front:
        return None
    if len(front) > MAX_ROUTES:
        raise TaskError(
            f"spec has a front of more than {MAX_ROUTES} points, which is the limit; "
            "use a smaller grid or fewer distinct values"
        )
    check_answer_size(sum(len(each.path) for each in front))
    return Solution(
        [[each.time, each.risk] for each in front],
        dumps({"routes": [each._asdict() for each in front]}),
    )


solve = or_refuse(try_solving, criteria.WALLED_OFF)


def prompt(problem: CriteriaGrid, view: str = TEXT) -> str:
    aim = (
        "One path dominates another if it is no worse in both time and risk, and better in at "
        "least one; less is better. The Pareto front is the set of (time, risk) pairs of the paths "
        "that no path dominates. Give exactly one path for each pair of the front, in any order. "
        "Where several paths have the same pair, any one will do. A missing pair, a repeated pair "
        "or a dominated path makes the answer wrong."
    )
    closing = closing_text(
        '{"routes": [{"path": [[row, column], [row, column], ...], "time": number, '
        '"risk": number}, ...]}',
        f'Each {PATH_FIELD} "time" and "risk" are its totals.',
    )
    wanted = "the whole Pareto front of time and risk for paths"
    return "\n\n".join([*criteria.paragraphs(problem, wanted, view), aim, closing])


def _submission(problem: CriteriaGrid, routes: Iterable[list[Cell]]) -> str:
    listed = [{"path": path} for path in islice(routes, MAX_ROUTES)]
    return dumps({"routes": listed or [{"path": [problem.start]}]})


def _hull(problem: CriteriaGrid) -> list[list[Cell]]:
    return [each.path for each in criteria.convex_hull(list(criteria.pareto_paths(problem)))]


def fastest_and_safest(problem: CriteriaGrid) -> str:
    hull = _hull(problem)
    return _submission(problem, hull[:1] + hull[1:][-1:])


def never_turn_away(problem: CriteriaGrid) -> str:
    front = criteria.pareto_paths(problem, turn_away=False)
    return _submission(problem, (each.path for each in front))


def picture(task: Task[CriteriaGrid], attempt: Attempt | None) -> Scene:
    problem = task.problem
    points = " ".join(f"{time}/{risk}" for time, risk in task.optimum[:MAX_LISTED])
    note = f"front (time/risk): {points}" + (" ..." if len(task.optimum) > MAX_LISTED else "")
    scene = replace(criteria.scene(problem, note), optimal=read_routes(read_object(task.answer)))
    routes = read_attempt(attempt, read_routes) or []
    for index, path in enumerate(routes):
        if failure(problem, path):
            last = drawn_path(scene, path, attempt)
            return replace(scene, plan=[*routes[:index], last], failure=last[-1])
    return replace(scene, plan=routes)


FILTERS: Mapping[str, Policy[CriteriaGrid]] = {
    "head for the goal": lambda problem: _submission(
        problem, [greedy_walk(criteria.graph(problem))]
    ),
    "weighted sums": lambda problem: _submission(problem, _hull(problem)),
    "never turn away": never_turn_away,
    "fastest and safest": fastest_and_safest,
}

MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=criteria.canonical,
    difficulty=lambda _, best: 1 + bisect_left(POINTS_BY_DIFFICULTY, len(best.optimum)),
    baselines=FILTERS,
    guess=lambda problem, rng: _submission(problem, [random_walk(criteria.graph(problem), rng)]),
    picture=picture,
    views=grid_views(prompt, criteria.view_parts),
    essay=ESSAY,
)


# The sampler.

FRONT_SIZES = (4, 5, 6, 6, 7)
FRONT_POINTS = ((3,), (3, 4), (4, 5), (5, 6), (6, 7, 8))


def propose(seed: int, difficulty: int) -> Spec | None:
    return criteria.random_criteria(Random(seed), FRONT_SIZES[difficulty - 1])


def _has_points(points: tuple[int, ...], problem: CriteriaGrid, best: Solution) -> bool:
    return len(best.optimum) in points and is_hard_path(KIND, FILTERS, problem, best)


STRATA = [
    Stratum(
        KIND, difficulty, RejectionSampler(propose, partial(_has_points, points), solve=try_solving)
    )
    for difficulty, points in enumerate(FRONT_POINTS, 1)
]
