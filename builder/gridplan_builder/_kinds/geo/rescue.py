"""`rescue-v1`: its solver, prompt, baselines, picture, reasoning trace and sampler."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo.rescue import KIND, Rescue, Victim, in_time, victims_saved
from gridplan._kinds.geo.shared.grid import FREE, Grid
from gridplan_builder._drawing.scene import FAILURE, GOAL, INK, MUTED, START, Marker, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum, defeats
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, ReasoningTrace, Solution
from gridplan_builder._tasks.search import Dijkstra
from gridplan_builder._tasks.worked import figure
from .shared import reasoning
from .shared.canonical import ground_form
from .shared.grid_picture import ground_scene, ground_views, with_paths
from .shared.grid_search import or_refuse, path_solution, path_through, travel_costs
from .shared.jacksboro import JACKSBORO_CELL_SIZE, jacksboro_share, jacksboro_window
from .shared.random_maps import HIKING_PACE, PACE, covered_ground, open_distance
from .shared.reasoning import ESSAY, NO_VISITS, Visits
from .shared.text import cell_text, closing_text, ground_text

VICTIMS_IN_LEGEND = 12
VICTIMS_BY_DIFFICULTY = (4, 5, 6, 7, 9)
NOBODY_TO_SAVE = "spec.victims has none who can be saved; extend a deadline or spec.time_limit"

Travel = Mapping[int, Mapping[int, float]]
"""The time from stop to stop. Stop 0 is the base, and the victims follow in their order."""


def _travel(problem: Rescue) -> Travel:
    return travel_costs(problem.ground, dict(enumerate([problem.base, *problem.victims])))


def _savable(
    problem: Rescue, travel: Travel, visits: Visits, now: float
) -> Iterator[tuple[int, Victim, float]]:
    """Each victim who can be reached in time and leaves time to return, with the travel there."""
    (saved, here), victims = visits, [*problem.victims.values()]
    for stop, time in travel[here].items():
        if stop and stop not in saved and in_time(now + time, victims[stop - 1].deadline):
            back = now + time + travel[stop].get(0, math.inf)
            if in_time(back, problem.time_limit):
                yield stop, victims[stop - 1], time


def _fastest_orders(problem: Rescue, travel: Travel) -> Dijkstra[Visits]:
    """Dijkstra over sets of victims. Arriving earlier never hurts, so a state needs one time."""

    def moves(visits: Visits) -> Iterator[tuple[Visits, float]]:
        for stop, _, time in _savable(problem, travel, visits, search.cost[visits]):
            yield (visits[0] | {stop}, stop), time

    search: Dijkstra[Visits] = Dijkstra(NO_VISITS, moves)
    return search


def _value(problem: Rescue, visits: Visits) -> int:
    return sum(it.value for stop, it in enumerate(problem.victims.values(), 1) if stop in visits[0])


def _path(problem: Rescue, order: Sequence[int]) -> list[Cell]:
    """`order` begins at the base."""
    cells = problem.base, *problem.victims
    return path_through(problem.ground, [cells[stop] for stop in (*order, 0)])


def try_solving(problem: Rescue) -> Solution | None:
    search = _fastest_orders(problem, _travel(problem))
    if (best := max(search, key=partial(_value, problem))) == NO_VISITS:
        return None
    path = _path(problem, reasoning.order_of(search, best))
    return path_solution(path, _value(problem, best), "value")


def _listed(problem: Rescue) -> list[str]:
    return [
        f"Victim {n} at {cell_text(at)}: value {value}, deadline {deadline}"
        for n, (at, (value, deadline)) in enumerate(problem.victims.items(), 1)
    ]


def prompt(problem: Rescue, view: str = TEXT) -> str:
    return "\n\n".join([
        f"Plan a search and rescue. A team leaves its base at {cell_text(problem.base)} at "
        f"time 0 and must be back there by time {problem.time_limit}. Save the greatest total "
        "value of victims; there may not be time for all of them.",
        *ground_text(problem.ground, view),
        "\n".join(_listed(problem)),
        "A move takes as much time as it costs. A victim is saved, once and without delay, when "
        "the team enters their cell at or before their deadline, and need not be carried. Cells, "
        "the base among them, may be visited more than once. A path that ends after the time "
        "limit or away from the base saves nobody. Times within 0.000001 of each other count as "
        "equal. Any path that saves the greatest value is accepted, whether or not it is the "
        "fastest.",
        closing_text(
            '{"path": [[row, column], [row, column], ...], "value": number}',
            '"path" lists every cell in order, from the base back to the base, and "value" is '
            "the total that it saves.",
        ),
    ])  # fmt: skip


def canonical(problem: Rescue) -> str:
    marks = [(*problem.base, 0, 0), *((*at, *victim) for at, victim in problem.victims.items())]
    return ground_form(problem.ground, problem.time_limit, marks)


def _greedy(rank: Callable[[Victim, float], float], problem: Rescue) -> str:
    """Goes to the savable victim with the lowest rank. `rank` also takes the travel time."""
    travel, order, now = _travel(problem), [0], 0.0
    while options := list(_savable(problem, travel, (frozenset(order), order[-1]), now)):
        stop, _, time = min(options, key=lambda option: rank(*option[1:]))
        order.append(stop)
        now += time
    return dumps({"path": _path(problem, order)})


def _markers(problem: Rescue) -> list[Marker]:
    victims = (Marker(at, GOAL, f"V{n}") for n, at in enumerate(problem.victims, 1))
    return [*victims, Marker(problem.base, START, "S")]


def picture(task: Task[Rescue], attempt: Attempt | None) -> Scene:
    problem = task.problem
    notes = [f"S: base; back by {problem.time_limit}", *_listed(problem)[:VICTIMS_IN_LEGEND]]
    if len(problem.victims) > VICTIMS_IN_LEGEND:
        notes.append(f"The prompt lists all {len(problem.victims)} victims.")
    scene = with_paths(ground_scene(problem.ground, _markers(problem), notes), task, attempt)
    if not (attempt and scene.plan) or attempt.grade.verdict == "illegal":
        return scene
    paths: Any = scene.plan[0], scene.optimal[0]
    saved, best = (victims_saved(problem, path) for path in paths)
    colours: dict[Any, str] = (
        dict.fromkeys(problem.victims, MUTED)
        | dict.fromkeys(best, FAILURE)
        | dict.fromkeys(saved, GOAL)
    )
    markers = [
        it._replace(colour=colours.get(it.at, it.colour)) if isinstance(it, Marker) else it
        for it in scene.markers
    ]
    order = [Marker((r - 0.45, c + 0.45), INK, str(n), 0.2) for n, (r, c) in enumerate(saved, 1)]
    key = "purple: saved by the reply, in the order of the black numbers; red: only by the optimum"
    return replace(scene, markers=[*markers, *order], notes=[key, *scene.notes])


def reasoning_trace(task: Task[Rescue]) -> ReasoningTrace:
    """The legs by Dijkstra's algorithm, and then the fastest order for each set of victims."""
    ground, base, limit, victims = problem = task.problem
    cells = base, *victims
    yield reasoning.stops_line(cells)
    legs = {0: (yield from reasoning.leg_steps(ground, cells, 0, limit))}
    for stop, way in legs[0].items():
        if in_time(way.cost, victims[cells[stop]].deadline):
            legs[stop] = yield from reasoning.leg_steps(ground, cells, stop, limit - way.cost)
    yield f"I list the fastest orders that meet their deadlines and are back by {figure(limit)}."
    travel = {
        here: {to: way.cost for to, way in own.items() if to in legs} for here, own in legs.items()
    }
    search, values = _fastest_orders(problem, travel), {NO_VISITS: 0}
    for visits in islice(search, 1, None):
        before, after = values[search.parent[visits]], _value(problem, visits)
        values[visits] = after
        yield f"{reasoning.order_step(search, visits)}, saves {before}+{after - before}={after}"
    best = max(values, key=values.__getitem__)
    path = yield from reasoning.round_trip_steps([*reasoning.order_of(search, best), 0], legs)
    return path_solution(path, values[best], "value").answer


FILTERS: Mapping[str, Policy[Rescue]] = {
    "nearest neighbour": partial(_greedy, lambda _, time: time),
    "earliest deadline": partial(_greedy, lambda victim, _: victim.deadline),
    "highest value": partial(_greedy, lambda victim, _: -victim.value),
    "best value for time": partial(_greedy, lambda victim, time: time / victim.value),
}

MAKER = Maker[Rescue](
    solve=or_refuse(try_solving, NOBODY_TO_SAVE),
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda task, _: 1 + bisect_left(VICTIMS_BY_DIFFICULTY[:-1], len(task.victims)),
    baselines=FILTERS,
    guess=lambda task, rng: _greedy(lambda *_: rng.random(), task),
    picture=picture,
    views=ground_views(prompt, _markers),
    essay=ESSAY,
)


# The sampler.

# No rise of whole metres over 75, 92 or 118.7 m comes within 0.001 of these.
SLOPE_LIMITS = (0.23, 0.3, 0.35)
# A hike's best value is the same with this many seconds more or less to every deadline.
SPARE_SECONDS = 1
SIZES = ((5, 4), (6, 8), (6, 8), (8, 8), (10, 8))
FIRST_HIKE = 3


def propose(seed: int, difficulty: int) -> Any:
    rng, (side, neighbours) = Random(seed), SIZES[difficulty - 1]
    if difficulty < FIRST_HIKE:
        (grid, spec), pace, unit = covered_ground(rng, side, neighbours), PACE, 1
    else:
        grid, pace, unit = Grid((FREE * side,) * side, neighbours), HIKING_PACE, 10
        elevation = {
            "metres": jacksboro_window(rng, jacksboro_share(seed), side),
            "cell_size": list(JACKSBORO_CELL_SIZE),
            "model": "hiking",
            "max_slope_up": rng.choice(SLOPE_LIMITS),
        }
        spec = {"grid": list(grid.rows), "neighbours": neighbours, "elevation": elevation}
    count = VICTIMS_BY_DIFFICULTY[difficulty - 1]
    base, *cells = rng.sample(grid.free_cells(), 1 + count)
    limit = pace * side * rng.uniform(2, 2.8)
    victims = []
    for at in cells:
        soonest = 1.2 * pace * open_distance(grid, base, at)
        deadline = soonest + rng.random() * max(0.8 * limit - soonest, 0)
        victims.append(
            {"at": list(at), "value": rng.randint(2, 9), "deadline": unit * round(deadline / unit)}
        )
    return spec | {"base": list(base), "time_limit": unit * round(limit / unit), "victims": victims}


def cannot_save_everyone(problem: Rescue, best: Solution) -> bool:
    everyone = sum(victim.value for victim in problem.victims.values())
    return best.optimum < everyone and defeats(KIND, FILTERS, problem, best)


def has_no_close_deadlines(problem: Rescue, best: Solution) -> bool:
    def value_with(seconds: int) -> object:
        victims = {
            at: each._replace(deadline=each.deadline + seconds)
            for at, each in problem.victims.items()
        }
        shifted = problem._replace(time_limit=problem.time_limit + seconds, victims=victims)
        found = try_solving(shifted)
        return found and found.optimum

    hard = cannot_save_everyone(problem, best)
    return hard and value_with(SPARE_SECONDS) == value_with(-SPARE_SECONDS)


_WALKS = RejectionSampler(propose, cannot_save_everyone, solve=try_solving, batch=64)
_HIKES = RejectionSampler(propose, has_no_close_deadlines, jacksboro_share, try_solving, 64)
STRATA = [
    Stratum(KIND, difficulty, _WALKS if difficulty < FIRST_HIKE else _HIKES)
    for difficulty in DIFFICULTIES
]
