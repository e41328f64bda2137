"""`tour-v1`: its answer, prompt, baselines, picture and reasoning trace, and the ladder's tier."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice, permutations
from random import Random
from typing import Any

import numpy as np

from gridplan import TaskError
from gridplan._data.views import TEXT
from gridplan._grading.answers import read_object
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.grid import path_of
from gridplan._kinds.geo.tour import KIND, Tour
from gridplan_builder._drawing.scene import GOAL, START, Marker, Scene
from gridplan_builder._sampling.levels import level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, ReasoningTrace, Solution
from gridplan_builder._tasks.worked import figure
from ..shared.canonical import ground_form
from ..shared.grid_picture import ground_scene, ground_views, with_paths
from ..shared.grid_search import Stops, path_solution, stops_of
from ..shared.random_maps import GroundLevel, rough_ground, scattered_stops
from ..shared.reasoning import ESSAY, cost_table, round_trip_name, stop_numbers_text, visiting_order
from ..shared.text import ROUNDING, cell_text, closing_text, ground_text
from . import solver
from .solver import CostMatrix, Order

SITES_BY_DIFFICULTY = (4, 8, 16, 32)
# A reasoning trace lists every order, or a table of costs, only up to these sizes.
MAX_SITES_ENUMERATED, MAX_STOPS_IN_TABLE = 4, 18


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


def _by_costs(choose: Callable[[CostMatrix], Order]) -> Policy[Tour]:
    return lambda problem: _submission(problem, choose(stops(problem).costs))


def or_opt_on_empty_grid(problem: Tour) -> str:
    """Chooses the order as if the ground were even and had no walls."""
    cells = np.array(stops(problem).cells)
    apart = abs(cells[:, None] - cells).sum(axis=2).astype(float)
    return _submission(problem, solver.improved(apart, solver.nearest_neighbour(apart)))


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
    scene = ground_scene(problem.ground, _markers(problem), notes)
    return with_paths(scene, problem.ground.grid, task.answer, attempt)


def reasoning_trace(task: Task[Tour]) -> ReasoningTrace:
    problem = task.problem
    numbered = stops(problem)
    costs, few = numbered.costs, len(problem.sites) <= MAX_SITES_ENUMERATED
    best = round_trip_name(visiting_order(numbered, path_of(read_object(task.answer))))
    tried = _every_order(costs) if few else _local_search(costs, task.optimum)
    proof = (
        "That is the least of all the orders."
        if few
        else "An integer program, not shown here, proves that no tour is cheaper."
    )
    return ReasoningTrace(
        stop_numbers_text(numbered),
        (step for part in (cost_table(numbered, MAX_STOPS_IN_TABLE), tried) for step in part),
        f"I take {best}, which costs {figure(task.optimum)}. {proof}",
    )


def _every_order(costs: CostMatrix) -> Iterator[str]:
    for order in permutations(range(1, len(costs))):
        yield f"{round_trip_name(order)} costs {figure(solver.cost_of(costs, [0, *order]))}."


def _local_search(costs: CostMatrix, optimum: float) -> Iterator[str]:
    bound = (costs + np.diag([np.inf] * len(costs))).min(axis=1).sum()
    yield f"Each stop must be left, so a tour costs at least its cheapest exits: {figure(bound)}."
    orders = [first := solver.nearest_neighbour(costs), *solver.exchanges(costs, first)]
    for order in orders:
        how = "Nearest neighbour" if order is first else "Exchange"
        yield f"{how}: {round_trip_name(order[1:])} costs {figure(solver.cost_of(costs, order))}."
    yield "No reversed stretch or moved run of up to three stops improves on that."
    if solver.cost_of(costs, orders[-1]) > optimum + TOLERANCE:
        yield "A longer search, not shown here, does."


FILTERS: Mapping[str, Callable[[CostMatrix], Order]] = {
    "nearest neighbour": solver.nearest_neighbour,
    "2-opt": lambda costs: solver.improved(costs, solver.nearest_neighbour(costs), longest_moved=0),
    "Or-opt": lambda costs: solver.improved(costs, solver.nearest_neighbour(costs)),
    "farthest insertion and Or-opt": lambda costs: solver.improved(
        costs, solver.insertion(costs, farthest=True)
    ),
}

MAKER = Maker[Tour](
    solve=solve,
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda problem, _: 1 + bisect_left(SITES_BY_DIFFICULTY, len(problem.sites)),
    baselines={
        **{name: _by_costs(choose) for name, choose in FILTERS.items()},
        "two-ply greedy": _by_costs(lambda costs: solver.nearest_neighbour(costs, two_ply=True)),
        "cheapest insertion": _by_costs(solver.insertion),
        "farthest insertion": _by_costs(lambda costs: solver.insertion(costs, farthest=True)),
        "Or-opt on an empty grid": or_opt_on_empty_grid,
        "sweep": sweep,
    },
    guess=guess,
    picture=picture,
    views=ground_views(prompt, _markers),
    essay=ESSAY,
)

# A draw is rejected without solving it if this many local-search kicks do not beat the filters.
KICKS = 12


@dataclass(frozen=True, kw_only=True)
class TourLevel(GroundLevel):
    sites: int


def propose(level: TourLevel, seed: int, _: int) -> Any:
    rng = Random(seed)
    spec = rough_ground(rng, level)
    cells = scattered_stops(rng, spec["grid"], 1 + level.sites)
    return cells and spec | {"base": cells[0], "sites": sorted(cells[1:])}


def solve_if_hard(
    filters: Mapping[str, Callable[[CostMatrix], Order]], problem: Tour
) -> Solution | None:
    costs = stops(problem).costs
    if np.isinf(costs).any():
        return None
    *_, (found, _) = islice(solver.iterated_search(costs), KICKS if filters else 1)
    # The last filters are the strongest, so trying them first rejects a draw sooner.
    beaten = all(
        solver.cost_of(costs, choose(costs)) > found for choose in reversed([*filters.values()])
    )
    return solve(problem) if beaten else None


def tour_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = TourLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level), solve=partial(solve_if_hard, filters), batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
