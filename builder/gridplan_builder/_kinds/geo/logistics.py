"""`logistics-v1`: its solver, prompt, baselines, picture and sampler."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from random import Random
from typing import Any

from gridplan._data.views import TEXT
from gridplan._grading.json_text import dumps, whole
from gridplan._grading.rules import Task
from gridplan._kinds.geo.logistics import KIND, Logistics, Stop
from gridplan_builder._drawing.scene import GOAL, PLACE, START, Marker, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum, defeats
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, Solution
from gridplan_builder._tasks.search import Dijkstra
from .shared.canonical import ground_form
from .shared.grid_picture import ground_scene, ground_views, with_paths
from .shared.grid_search import or_refuse, path_through, travel_costs
from .shared.random_maps import PACE, covered_ground, open_distance
from .shared.reasoning import ESSAY
from .shared.text import ROUNDING, cell_text, closing_text, ground_text

DEPOT = "depot"

State = tuple[frozenset[str], str]
"""The stops served and the last of them."""


def _allowed(problem: Logistics, served: Sequence[str]) -> list[str]:
    return [name for name in problem.stops if not problem.stop_error(served, name)]


def _travel(problem: Logistics) -> Mapping[str, Mapping[str, float]]:
    cells = {name: stop.at for name, stop in problem.stops.items()}
    return travel_costs(problem.ground, cells | {DEPOT: problem.depot})


def best_order(problem: Logistics) -> tuple[float, list[str]] | None:
    """Dijkstra over sets of stops. Arriving earlier never hurts, so a state needs one time."""
    stops = {**problem.stops, DEPOT: Stop(problem.depot, 0)}
    travel = _travel(problem)

    @cache
    def options(served: frozenset[str]) -> list[tuple[str, frozenset[str]]]:
        names = _allowed(problem, sorted(served)) if len(served) < len(problem.stops) else [DEPOT]
        return [(name, served | {name}) for name in names]

    def moves(state: State) -> Iterator[tuple[State, float]]:
        now = search.cost[state]
        for name, served in options(state[0]):
            arrival = now + travel[state[1]][name]
            if arrival < math.inf and not stops[name].is_late(arrival):
                yield (served, name), max(arrival, stops[name].opens) - now

    search: Dijkstra[State] = Dijkstra((frozenset(), DEPOT), moves)
    route = search.search_for((frozenset(stops), DEPOT))
    return route and (route.cost, [name for _, name in route.states[1:-1]])


def plan(problem: Logistics, order: Sequence[str]) -> dict[str, object]:
    cells = [problem.depot, *(problem.stops[name].at for name in order), problem.depot]
    return {"stops": order, "path": path_through(problem.ground, cells)}


def try_solving(problem: Logistics) -> Solution | None:
    if (best := best_order(problem)) is None:
        return None
    time = whole(round(float(best[0]), 7))
    return Solution(time, dumps(plan(problem, best[1]) | {"cost": time}))


solve = or_refuse(
    try_solving,
    "spec.orders cannot all be delivered; widen their windows, raise spec.capacity or "
    "open a way to each stop",
)


def _orders(problem: Logistics) -> list[tuple[Stop, Stop]]:
    stops = list(problem.stops.values())
    return list(zip(stops[::2], stops[1::2], strict=True))


def _listed(problem: Logistics) -> list[str]:
    return [
        f"Order {n}: load {pickup.load}, pickup P{n} at {cell_text(pickup.at)}, "
        f"delivery D{n} at {cell_text(drop.at)}, "
        + (f"window {drop.opens} to {drop.closes}" if drop.closes < math.inf else "no window")
        for n, (pickup, drop) in enumerate(_orders(problem), 1)
    ]


def prompt(problem: Logistics, view: str = TEXT) -> str:
    return "\n\n".join([
        f"Plan a delivery round. A vehicle leaves the depot at {cell_text(problem.depot)}, "
        "empty, at time 0. It must pick up and deliver every order, and be back at the depot as "
        "early as possible.",
        *ground_text(problem.ground, view),
        "\n".join(_listed(problem)),
        "A move takes as much time as it costs, and a stop takes none. An order is picked up "
        "whole, at any time before its delivery, and the load on board may never exceed the "
        f"capacity of {problem.capacity}. A delivery must be made within its window, ends "
        "included: a vehicle that comes early waits there until the window opens, and one that "
        "comes late has failed. You choose the order of the stops. Each is served the first time "
        "that the vehicle is on its cell once the stop before it has been served; crossing a "
        "stop's cell out of turn does nothing. Cells may be visited more than once.",
        f"Any plan with the earliest return is accepted. {ROUNDING}",
        closing_text(
            '{"stops": ["STOP", ...], "path": [[row, column], ...], "cost": number}',
            '"stops" names every pickup and delivery (P1, D1 and so on) in the order served. '
            '"path" lists every cell in order, from the depot back to the depot, and does not '
            'repeat a cell for a stop or a wait. "cost" is the time of the return.',
        ),
    ])  # fmt: skip


def canonical(problem: Logistics) -> str:
    """An order's pickup and delivery are paired by their load, window and distance apart."""
    marks: list[tuple[object, ...]] = [(*problem.depot, 0)]
    for pickup, drop in _orders(problem):
        apart = sorted(abs(here - there) for here, there in zip(pickup.at, drop.at, strict=True))
        terms = pickup.load, str((drop.opens, drop.closes)), *apart
        marks += (*pickup.at, 1, *terms), (*drop.at, 2, *terms)
    return ground_form(problem.ground, problem.capacity, marks)


def _greedy(problem: Logistics, rank: Callable[[str, str], float]) -> str:
    """Goes to the allowed stop with the lowest rank from the last one, until none is left."""
    order: list[str] = []
    while names := _allowed(problem, order):
        last = order[-1] if order else DEPOT
        order.append(min((rank(last, name), name) for name in names)[1])
    return dumps(plan(problem, order))


def nearest_neighbour(problem: Logistics) -> str:
    travel = _travel(problem)
    return _greedy(problem, lambda last, name: travel[last][name])


def earliest_deadline(problem: Logistics) -> str:
    return _greedy(problem, lambda _, name: problem.stops[f"D{name[1:]}"].closes)


def _planned_for(relaxed: Logistics) -> str | None:
    best = best_order(relaxed)
    return best and dumps(plan(relaxed, best[1]))


def ignore_windows(problem: Logistics) -> str | None:
    stops = {name: Stop(stop.at, stop.load) for name, stop in problem.stops.items()}
    return _planned_for(problem._replace(stops=stops))


def ignore_capacity(problem: Logistics) -> str | None:
    total = sum(pickup.load for pickup, _ in _orders(problem))
    return _planned_for(problem._replace(capacity=total)) if total > problem.capacity else None


def _markers(problem: Logistics) -> list[Marker]:
    stops = problem.stops.items()
    marked = (Marker(stop.at, PLACE if stop.load > 0 else GOAL, name) for name, stop in stops)
    return [*marked, Marker(problem.depot, START, "S")]


def picture(task: Task[Logistics], attempt: Attempt | None) -> Scene:
    problem = task.problem
    notes = [f"S: depot; capacity {problem.capacity}", *_listed(problem)]
    return with_paths(ground_scene(problem.ground, _markers(problem), notes), task, attempt)


FILTERS: Mapping[str, Policy[Logistics]] = {
    "nearest neighbour": nearest_neighbour,
    "earliest deadline": earliest_deadline,
    "ignore time windows": ignore_windows,
    "ignore capacity": ignore_capacity,
}

MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda problem, _: min(
        5, max(1, len(_orders(problem)) - (problem.ground.grid.neighbours == 4))
    ),
    baselines=FILTERS,
    guess=lambda problem, rng: _greedy(problem, lambda *_: rng.random()),
    picture=picture,
    views=ground_views(prompt, _markers),
    essay=ESSAY,
)


# The sampler.

# By difficulty: the grid's side, its neighbours and the number of orders.
SIZES = ((4, 4, 2), (6, 4, 3), (7, 8, 3), (8, 8, 4), (9, 8, 5))


def propose(seed: int, difficulty: int) -> Any:
    """The windows are set around one order of stops that keeps within the capacity."""
    rng, (side, neighbours, count) = Random(seed), SIZES[difficulty - 1]
    grid, spec = covered_ground(rng, side, neighbours)
    depot, *cells = rng.sample(grid.free_cells(), 1 + 2 * count)
    loads = [rng.randint(1, 4) for _ in range(count)]
    capacity = rng.randint(max(loads), max(max(loads), sum(loads) * 2 // 3))
    if count == 2:
        # Two orders that cannot share the vehicle leave too little to decide.
        capacity = sum(loads)
    orders: list[dict[str, Any]] = [
        {"pickup": list(cells[index]), "delivery": list(cells[count + index]), "load": load}
        for index, load in enumerate(loads)
    ]
    waiting, aboard, here, time = list(range(count)), list[int](), depot, 0.0
    while waiting or aboard:
        room = capacity - sum(loads[each] for each in aboard)
        index = rng.choice(aboard + [each for each in waiting if loads[each] <= room])
        there = cells[index + count * (index in aboard)]
        here, time = there, time + PACE * open_distance(grid, here, there)
        if index in waiting:
            waiting.remove(index)
            aboard.append(index)
        else:
            aboard.remove(index)
            opens = time - rng.uniform(0.5, 4) * side
            orders[index]["window"] = [max(0, int(opens)), int(time + rng.uniform(0.3, 2) * side)]
    return spec | {"depot": list(depot), "capacity": capacity, "orders": orders}


_SAMPLER = RejectionSampler(propose, partial(defeats, KIND, FILTERS), solve=try_solving, batch=64)
STRATA = [Stratum(KIND, difficulty, _SAMPLER) for difficulty in DIFFICULTIES]
