"""`tour-v1`: its answer, prompt, baselines, picture and reasoning trace."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random
from typing import Any

import numpy as np

from gridplan import TaskError
from gridplan._data.views import TEXT
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo.tour import Tour
from gridplan_builder._drawing.scene import FAILURE, GOAL, START, Marker, Scene
from gridplan_builder._tasks.maker import Attempt, Maker, Randomised, ReasoningTrace, Solution
from gridplan_builder._tasks.search import Dijkstra
from gridplan_builder._tasks.worked import figure
from ..shared import reasoning
from ..shared.canonical import ground_form
from ..shared.grid_picture import ground_scene, ground_views, with_paths
from ..shared.grid_search import Stops, path_solution, stops_of
from ..shared.reasoning import ESSAY, NO_VISITS, Legs, Visits
from ..shared.text import ROUNDING, cell_text, closing_text, ground_text
from . import solver
from .heuristics import Order, Planner, cost_of, improved, insertion, nearest_neighbour, relabelled

SITES_BY_DIFFICULTY = (4, 8, 16, 32)


def stops(problem: Tour) -> Stops:
    return stops_of(problem.ground, (problem.base, *problem.sites))


def solve(problem: Tour) -> Solution:
    costs = stops(problem).costs
    if len(cut_off := np.flatnonzero(costs[0] + costs[:, 0] == np.inf)):
        raise TaskError(
            f"spec.sites[{cut_off[0] - 1}] has no path from the base and back; "
            "move it, or open a way to it"
        )
    path = stops(problem).round_trip(solver.cheapest_order(costs)[1:])
    return path_solution(path, problem.ground.path_cost(problem.base, path))


def prompt(problem: Tour, view: str = TEXT) -> str:
    return "\n\n".join([
        f"Plan the cheapest tour. It leaves the base at {cell_text(problem.base)}, enters every "
        "site in any order, and returns to the base.",
        *ground_text(problem.ground, view),
        f"The sites: {', '.join(map(cell_text, problem.sites))}",
        "Any cell, a site or the base included, may be entered more than once, and every move is "
        "paid for, the last one into the base too. A tour's cost is the sum of its moves' costs. "
        f"Any cheapest tour is accepted. {ROUNDING}",
        closing_text(
            '{"path": [[row, column], [row, column], ...], "cost": number}',
            '"path" lists every cell in order, from the base back to the base, and "cost" is its '
            "cost.",
        ),
    ])  # fmt: skip


def canonical(problem: Tour) -> str:
    """The base counts as one more site, since a tour can begin anywhere along it."""
    return ground_form(problem.ground, None, [problem.base, *problem.sites])


def _submission(problem: Tour, order: Order) -> str:
    return dumps({"path": stops(problem).round_trip(order[1:])})


def _best_of(plan: Planner, runs: int = 1) -> Randomised[Tour]:
    def answer(problem: Tour, rng: Random) -> str:
        costs = stops(problem).costs
        orders = (relabelled(plan, costs, rng) for _ in range(runs))
        return _submission(problem, min(orders, key=partial(cost_of, costs)))

    return Randomised(answer)


def or_opt_on_empty_grid(problem: Tour, rng: Random) -> str:
    """Chooses the order as if the ground were even and had no walls."""
    cells = np.array(stops(problem).cells)
    apart = abs(cells[:, None] - cells).sum(axis=2).astype(float)
    return _submission(problem, relabelled(FILTERS["Or-opt"], apart, rng))


def sweep(problem: Tour) -> str:
    """Visits the stops in order of their angle around the centre."""
    cells = np.array(stops(problem).cells)
    angles = [math.atan2(*each) for each in (len(cells) * cells - cells.sum(axis=0)).tolist()]
    order = sorted(range(len(cells)), key=angles.__getitem__)
    return _submission(problem, order[order.index(0) :] + order[: order.index(0)])


def guess(problem: Tour, rng: Random) -> str:
    count = len(problem.sites)
    return _submission(problem, [0, *rng.sample(range(1, count + 1), count)])


def _markers(problem: Tour) -> list[Marker]:
    """A site has no number, which could be taken for its cell's cost."""
    return [*(Marker(at, GOAL, "X") for at in problem.sites), Marker(problem.base, START, "S")]


def picture(task: Task[Tour], attempt: Attempt | None) -> Scene:
    problem = task.problem
    notes = [f"S: base; X: {len(problem.sites)} sites; the cheapest tour costs {task.optimum}"]
    scene = with_paths(ground_scene(problem.ground, _markers(problem), notes), task, attempt)
    if not scene.plan:
        return scene
    entered = (at for at in dict.fromkeys(scene.plan[0]) if at in problem.sites)
    order = {at: str(number) for number, at in enumerate(entered, 1)}
    sites: dict[Any, Marker] = {
        at: Marker(at, GOAL, order[at]) if at in order else Marker(at, FAILURE, "X")
        for at in problem.sites
    }
    # A tour that is back at the base fails by its missed sites, and not at its end.
    home = attempt and attempt.grade.verdict == "incomplete" and scene.failure == problem.base
    return replace(
        scene,
        markers=[sites.get(it.at, it) if isinstance(it, Marker) else it for it in scene.markers],
        failure=None if home else scene.failure,
        notes=[*scene.notes, "purple numbers: the reply's order; a red X: a site that it misses"],
    )


def reasoning_trace(task: Task[Tour]) -> ReasoningTrace:
    """The legs by Dijkstra's algorithm, and then the order by A*."""
    ground, base, sites = task.problem
    cells, legs = (base, *sites), dict[int, Legs]()
    everyone = frozenset(range(len(cells)))
    yield reasoning.stops_line(cells)
    for stop in range(len(cells)):
        legs[stop] = yield from reasoning.leg_steps(ground, cells, stop)
    entry = [min(own[stop].cost for own in legs.values() if stop in own) for stop in legs]
    entries = ", ".join(f"{stop} for {figure(cost)}" for stop, cost in enumerate(entry))
    yield f"The cheapest leg into each stop: {entries}."
    yield "What is left costs at least those legs. I extend the order that can cost least."

    def moves(visits: Visits) -> Iterator[tuple[Visits, float]]:
        done, here = visits
        for stop in sorted(everyone - done - {0}) or [0]:
            yield (done | {stop}, stop), legs[here][stop].cost

    search = Dijkstra(
        NO_VISITS, moves, estimate=lambda it: math.fsum(entry[k] for k in everyone - it[0])
    )
    for visits in islice(search, 1, None):
        yield reasoning.order_step(search, visits)
        if visits[0] == everyone:
            break
    path = yield from reasoning.round_trip_steps(reasoning.order_of(search, visits), legs)
    return path_solution(path, search.cost[visits]).answer


FILTERS: Mapping[str, Planner] = {
    "nearest neighbour": nearest_neighbour,
    "2-opt": lambda costs: improved(costs, nearest_neighbour(costs), longest_moved=0),
    "Or-opt from a random order": lambda costs: improved(costs, list(range(len(costs)))),
    "Or-opt": lambda costs: improved(costs, nearest_neighbour(costs)),
    "farthest insertion and Or-opt": lambda costs: improved(costs, insertion(costs, farthest=True)),
}

MAKER = Maker[Tour](
    solve=solve,
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda problem, _: 1 + bisect_left(SITES_BY_DIFFICULTY, len(problem.sites)),
    baselines={
        **{name: _best_of(plan) for name, plan in FILTERS.items()},
        "two-ply greedy": _best_of(partial(nearest_neighbour, two_ply=True)),
        "cheapest insertion": _best_of(insertion),
        "farthest insertion": _best_of(partial(insertion, farthest=True)),
        "Or-opt on an empty grid": Randomised(or_opt_on_empty_grid),
        "sweep": sweep,
        "Or-opt with 20 restarts": _best_of(FILTERS["Or-opt from a random order"], 20),
    },
    searches=("Or-opt with 20 restarts",),
    guess=guess,
    picture=picture,
    views=ground_views(prompt, _markers),
    essay=ESSAY,
)
