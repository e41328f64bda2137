"""`logistics-v1`: its solver, prompt, lazy policies and picture."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from gridplan._errors import TaskError
from gridplan._json import dumps, whole
from gridplan._kinds.geo.logistics import Round, Stop
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_picture import with_paths
from gridplan_builder._geo.grounds import description, ground_form, ground_scene
from gridplan_builder._geo.search import Search
from gridplan_builder._geo.ways import tour, travel_cost
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import GOAL, INK, START, Marker, Scene

DEPOT = "depot"

State = tuple[frozenset[str], str]
"""The stops served and the last of them."""


def _allowed(trip: Round, served: Sequence[str]) -> list[str]:
    return [name for name in trip.stops if not trip.stop_fault(served, name)]


def best_order(trip: Round) -> tuple[float, list[str]] | None:
    """Dijkstra over sets of stops. Arriving earlier never hurts, so a state needs one time."""
    stops = {**trip.stops, DEPOT: Stop(trip.depot, 0)}
    travel = {
        name: {to: travel_cost(trip.ground, stop.at, end.at) for to, end in stops.items()}
        for name, stop in stops.items()
    }

    @cache
    def options(served: frozenset[str]) -> list[tuple[str, frozenset[str]]]:
        names = _allowed(trip, sorted(served)) if len(served) < len(trip.stops) else [DEPOT]
        return [(name, served | {name}) for name in names]

    def moves(state: State) -> Iterator[tuple[State, float]]:
        now = search.cost[state]
        for name, served in options(state[0]):
            arrival = now + travel[state[1]][name]
            if arrival < math.inf and not stops[name].is_late(arrival):
                yield (served, name), max(arrival, stops[name].opens) - now

    search: Search[State] = Search((frozenset(), DEPOT), moves)
    if (end := next((state for state in search if DEPOT in state[0]), None)) is None:
        return None
    time, states = search.route(end)
    return time, [name for _, name in states[1:-1]]


def plan(trip: Round, order: Sequence[str]) -> dict[str, object]:
    cells = [trip.depot, *(trip.stops[name].at for name in order), trip.depot]
    return {"stops": order, "path": tour(trip.ground, cells)}


def try_solving(trip: Round) -> Solution | None:
    if (best := best_order(trip)) is None:
        return None
    time = whole(round(float(best[0]), 7))
    return Solution(time, dumps(plan(trip, best[1]) | {"cost": time}))


def solve(trip: Round) -> Solution:
    if (solution := try_solving(trip)) is None:
        raise TaskError(
            "spec.orders cannot all be delivered; widen their windows, raise spec.capacity or "
            "open a way to each stop"
        )
    return solution


def _orders(trip: Round) -> list[tuple[Stop, Stop]]:
    stops = list(trip.stops.values())
    return list(zip(stops[::2], stops[1::2], strict=True))


def _listed(trip: Round) -> list[str]:
    return [
        f"Order {n}: load {pickup.load}, pickup P{n} at {text.cell_text(pickup.at)}, "
        f"delivery D{n} at {text.cell_text(drop.at)}, "
        + (f"window {drop.opens} to {drop.closes}" if drop.closes < math.inf else "no window")
        for n, (pickup, drop) in enumerate(_orders(trip), 1)
    ]


def prompt(trip: Round) -> str:
    return "\n\n".join([
        f"Plan a delivery round. A vehicle leaves the depot at {text.cell_text(trip.depot)}, "
        "empty, at time 0. It must pick up and deliver every order, and be back at the depot as "
        "early as possible.",
        *description(trip.ground),
        "\n".join(_listed(trip)),
        "A move takes as much time as it costs, and a stop takes none. An order is picked up "
        "whole, at any time before its delivery, and the load on board may never exceed the "
        f"capacity of {trip.capacity}. A delivery must be made within its window, ends included: "
        "a vehicle that comes early waits there until the window opens, and one that comes late "
        "has failed. You choose the order of the stops. Each is served the first time that the "
        "vehicle is on its cell once the stop before it has been served; crossing a stop's cell "
        "out of turn does nothing. Cells may be visited more than once.",
        f"Any plan with the earliest return is accepted. {text.ROUNDING}",
        text.closing(
            '{"stops": ["STOP", ...], "path": [[row, column], ...], "cost": number}',
            '"stops" names every pickup and delivery (P1, D1 and so on) in the order served. '
            '"path" lists every cell in order, from the depot back to the depot, and does not '
            'repeat a cell for a stop or a wait. "cost" is the time of the return.',
        ),
    ])  # fmt: skip


def canonical(trip: Round) -> str:
    """An order's two ends are tied by its terms and by the rows and columns between them."""
    marks: list[tuple[object, ...]] = [(*trip.depot, 0)]
    for pickup, drop in _orders(trip):
        apart = sorted(abs(here - there) for here, there in zip(pickup.at, drop.at, strict=True))
        terms = pickup.load, str((drop.opens, drop.closes)), *apart
        marks += (*pickup.at, 1, *terms), (*drop.at, 2, *terms)
    return ground_form(trip.ground, trip.capacity, marks)


def _greedy(trip: Round, rank: Callable[[Stop, str], float]) -> str:
    """Always to the permitted stop that ranks lowest from the last one."""
    order: list[str] = []
    while names := _allowed(trip, order):
        last = trip.stops[order[-1]] if order else Stop(trip.depot, 0)
        order.append(min((rank(last, name), name) for name in names)[1])
    return dumps(plan(trip, order))


def nearest_neighbour(trip: Round) -> str:
    return _greedy(trip, lambda last, name: travel_cost(trip.ground, last.at, trip.stops[name].at))


def earliest_deadline(trip: Round) -> str:
    return _greedy(trip, lambda _, name: trip.stops[f"D{name[1:]}"].closes)


def _planned_for(relaxed: Round) -> str | None:
    return (best := best_order(relaxed)) and dumps(plan(relaxed, best[1]))


def ignore_windows(trip: Round) -> str | None:
    stops = {name: Stop(stop.at, stop.load) for name, stop in trip.stops.items()}
    return _planned_for(trip._replace(stops=stops))


def ignore_capacity(trip: Round) -> str | None:
    everything = sum(pickup.load for pickup, _ in _orders(trip))
    return _planned_for(trip._replace(capacity=everything)) if everything > trip.capacity else None


def picture(task: Task[Round], attempt: Attempt | None) -> Scene:
    trip = task.problem
    markers = [
        *(
            Marker(at, INK if load > 0 else GOAL, name)
            for name, (at, load, *_) in trip.stops.items()
        ),
        Marker(trip.depot, START, "S"),
    ]
    scene = ground_scene(
        trip.ground, markers, [f"S: depot; capacity {trip.capacity}", *_listed(trip)]
    )
    return with_paths(scene, trip.ground.grid, task.answer, attempt)


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda trip, _: min(
        5, max(1, len(_orders(trip)) - (trip.ground.grid.neighbours == 4))
    ),
    shortcuts={
        "nearest neighbour": nearest_neighbour,
        "earliest deadline": earliest_deadline,
        "ignore time windows": ignore_windows,
        "ignore capacity": ignore_capacity,
    },
    guess=lambda trip, rng: _greedy(trip, lambda *_: rng.random()),
    picture=picture,
    essay=ESSAY,
)
