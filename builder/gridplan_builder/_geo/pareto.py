"""The maker of `pareto-v1`."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from random import Random

from gridplan._answers import Cell, Malformed, read_object
from gridplan._errors import TaskError
from gridplan._json import dumps
from gridplan._kinds.geo.criteria import Journey
from gridplan._kinds.geo.pareto import MOST_ROUTES, failure, read_routes
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo import journeys, paths
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.fronts import Efficient, efficient_paths, supported
from gridplan_builder._geo.grid_picture import as_far_as_legal
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import Scene

KIND = "pareto-v1"
TABLES = ("time", "risk")
POINTS_BY_DIFFICULTY = (3, 4, 5, 6)
MOST_LISTED = 12


def try_solving(journey: Journey) -> Solution | None:
    front = list(islice(efficient_paths(journey), MOST_ROUTES + 1))
    if not front:
        return None
    if len(front) > MOST_ROUTES:
        raise TaskError(
            f"spec has a front of more than {MOST_ROUTES} points, which is the limit; "
            "use a smaller grid or fewer distinct values"
        )
    paths.refuse_past_limit(sum(len(each.path) for each in front))
    return Solution(
        [[each.time, each.risk] for each in front],
        dumps({"routes": [each._asdict() for each in front]}),
    )


def solve(journey: Journey) -> Solution:
    if best := try_solving(journey):
        return best
    raise journeys.walled_off()


def prompt(journey: Journey) -> str:
    aim = (
        "One path dominates another if it is no worse in both time and risk, and better in at "
        "least one; less is better. The Pareto front is the set of (time, risk) pairs of the paths "
        "that no path dominates. Give exactly one path for each pair of the front, in any order. "
        "Where several paths have the same pair, any one will do. A missing pair, a repeated pair "
        "or a dominated path makes the answer wrong."
    )
    closing = text.closing(
        '{"routes": [{"path": [[row, column], [row, column], ...], "time": number, '
        '"risk": number}, ...]}',
        f'Each {text.PATH_FIELD} "time" and "risk" are its totals.',
    )
    wanted = "the whole Pareto front of time and risk for paths"
    return "\n\n".join([*journeys.description(journey, wanted, TABLES), aim, closing])


def _submission(journey: Journey, routes: Iterable[list[Cell]]) -> str:
    listed = [{"path": path} for path in islice(routes, MOST_ROUTES)]
    return dumps({"routes": listed or [{"path": [journey.start]}]})


def _hull(journey: Journey) -> list[Efficient]:
    return supported(list(efficient_paths(journey)))


def head_for_the_goal(journey: Journey) -> str:
    return _submission(journey, [paths.head_for_goal(journey.grid, journey.start, journey.goal)])


def weighted_sums(journey: Journey) -> str:
    return _submission(journey, (each.path for each in _hull(journey)))


def fastest_and_safest(journey: Journey) -> str:
    hull = _hull(journey)
    return _submission(journey, (each.path for each in hull[:1] + hull[1:][-1:]))


def never_turn_away(journey: Journey) -> str:
    return _submission(journey, (each.path for each in efficient_paths(journey, turn_away=False)))


def guess(journey: Journey, rng: Random) -> str:
    path = paths.wander(journey.start, journey.goal, journey.grid.steps, rng)
    return _submission(journey, [path])


def picture(task: Task[Journey], attempt: Attempt | None) -> Scene:
    journey = task.problem
    points = " ".join(f"{time}/{risk}" for time, risk in task.optimum[:MOST_LISTED])
    note = f"front (time/risk): {points}" + (" ..." if len(task.optimum) > MOST_LISTED else "")
    scene = journeys.scene(journey, TABLES, [note])
    scene = replace(scene, optimal=read_routes(read_object(task.answer)))
    if attempt is None:
        return scene
    try:
        routes = read_routes(read_object(attempt.submission))
    except Malformed:
        return scene
    for index, path in enumerate(routes):
        if failure(journey, path):
            last = as_far_as_legal(journey.grid, path, attempt)
            return replace(scene, plan=[*routes[:index], last], failure=last[-1])
    return replace(scene, plan=routes)


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=lambda journey: journeys.canonical(journey, TABLES, None),
    difficulty=lambda _, best: 1 + bisect_left(POINTS_BY_DIFFICULTY, len(best.optimum)),
    shortcuts={
        "head for the goal": head_for_the_goal,
        "weighted sums": weighted_sums,
        "never turn away": never_turn_away,
        "fastest and safest": fastest_and_safest,
    },
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
