"""Explanations: parts of reasoning traces, and an essay of keywords that tests the rubric."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import TypeVar

from gridplan._grading.answers import Cell
from gridplan._grading.json_text import loads
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.network import Network
from gridplan._kinds.geo.shared.rubric import TERM_POOL
from gridplan_builder._tasks.maker import ReasoningTrace
from gridplan_builder._tasks.search import Dijkstra, Moves, S
from gridplan_builder._tasks.worked import cell_name, figure, listed
from .grid_search import Stops
from .network import legs_of

N = TypeVar("N", bound=Network)


def dijkstra_trace(
    moves: Moves[S], start: S, goal: S, path: Sequence[S] | None, name: Callable[[S], str]
) -> ReasoningTrace:
    """`path` is a cheapest one, or `None` if there is none."""
    search = Dijkstra(start, moves)

    def steps() -> Iterator[str]:
        for here in search:
            if here == goal:
                return
            cost, known = search.cost[here], search.cost
            better = (
                f"{name(there)} {figure(cost + price)}"
                for there, price in moves(here)
                if there not in known or cost + price < known[there] - 1e-9
            )
            yield f"Settle {name(here)} at {figure(cost)}: {listed(better) or 'nothing new'}."

    opening = (
        f"I use Dijkstra's algorithm from {name(start)}. Each step settles the cheapest place on "
        "the frontier, and lists those that it reaches more cheaply than before."
    )
    if path is None:
        return ReasoningTrace(
            opening, steps(), f"The frontier empties before {name(goal)} is reached."
        )
    total, along = 0.0, []
    for here, there in pairwise(path):
        total += dict(moves(here))[there]
        along.append(f"{name(there)} {figure(total)}")
    found = f"The goal {name(goal)} settles at {figure(total)}."
    return ReasoningTrace(
        opening, steps(), f"{found} The path reaches {listed(along) or 'it at once'}."
    )


def network_trace(task: Task[N]) -> ReasoningTrace:
    network, legs = task.problem, legs_of(task.problem)
    path = loads(task.answer)["path"]
    return dijkstra_trace(
        lambda here: legs[here].items(), network.start, network.goal, path, "#{}".format
    )


def visiting_order(stops: Stops, path: Sequence[Cell]) -> list[int]:
    """The stops other than the base, in the order in which a path first enters them."""
    numbers = {cell: number for number, cell in enumerate(stops.cells) if number}
    return [numbers[cell] for cell in dict.fromkeys(path) if cell in numbers]


def stop_numbers_text(stops: Stops) -> str:
    named = listed(f"{number} is {cell_name(cell)}" for number, cell in enumerate(stops.cells))
    return f"I number the stops from the base: {named}."


def cost_table(stops: Stops, most: int) -> Iterator[str]:
    """Empty for more than `most` stops, since the table would fill the trace."""
    if len(stops.cells) <= most:
        for here, costs in enumerate(stops.costs.tolist()):
            legs = (
                f"to {there} {figure(cost) if cost < float('inf') else 'none'}"
                for there, cost in enumerate(costs)
                if there != here
            )
            yield f"Cheapest ways from {here}: {', '.join(legs)}."


def round_trip_name(order: Sequence[int]) -> str:
    return "-".join(map(str, (0, *order, 0)))


_TOPICS = """\
I use Dijkstra's algorithm, A* (A-star), breadth-first search (BFS), greedy best-first search,
uniform-cost search, label-setting, dynamic programming, Held-Karp and branch and bound, in
O((V + E) log V) time. The map is a raster grid of cells with obstacles, walls, 4-connected or
8-connected neighbours, diagonal steps, corner cutting, and Manhattan, octile or Euclidean distance.
Terrain and land cover give a cost surface with friction and penalties. The digital elevation model
gives height, slope, gradient, ascent and descent. A drone needs altitude layers, clearance, energy
and airspace outside no-fly zones. The haversine formula gives the great-circle distance and
bearing (azimuth) on a sphere of the Earth's radius from latitude and longitude, and the UTM
projection gives a zone, a hemisphere, a central meridian, an easting and a northing on the WGS84
datum. Waypoints and airports within range form a network, as a probabilistic roadmap's samples do
with collision checks on each edge. An admissible, consistent heuristic never overestimates, and
tie-breaks decide the expansions. Vehicles have a depot, capacity, load, pickups, deliveries, time
windows, deadlines, victims of some value, a heading, turns, a battery, charging, moving obstacles
and waiting.
The trade-off balances distance against risk, time against cost, value against deadlines and energy
against climb, within a budget or a weighted sum, on the Pareto front of non-dominated routes.
"""

ESSAY = _TOPICS + "\n".join(
    f"The {first} matters here because it bears on the {second} of every route."
    for first, second in zip_longest(TERM_POOL[::2], TERM_POOL[1::2], fillvalue="length")
)
