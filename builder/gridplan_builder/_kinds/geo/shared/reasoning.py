"""Explanations: parts of reasoning traces, and an essay of keywords that tests the rubric."""

import math
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from itertools import pairwise, zip_longest

from gridplan._grading.answers import Cell
from gridplan._grading.json_rules import TOLERANCE
from gridplan._kinds.geo.shared.ground import Ground
from gridplan._kinds.geo.shared.rubric import TERM_POOL
from gridplan_builder._tasks.search import Dijkstra, Route
from gridplan_builder._tasks.worked import cell_name, last_step
from .grid_search import legal_moves

Legs = Mapping[int, Route[Cell]]
"""The cheapest way from one stop to others, by their numbers."""
Visits = tuple[frozenset[int], int]
"""The stops visited after the base, and the last stop."""

NO_VISITS: Visits = frozenset(), 0
DIJKSTRA = "I always go on to the place that is cheapest to reach (Dijkstra's algorithm)."


def stops_line(stops: Sequence[Cell]) -> str:
    named = ", ".join(f"{number} is {cell_name(cell)}" for number, cell in enumerate(stops))
    return f"The stops, with the base first: {named}. {DIJKSTRA}"


def leg_steps(
    ground: Ground, stops: Sequence[Cell], origin: int, limit: float = math.inf
) -> Generator[str, None, Legs]:
    """Searches from one stop until it has met all the others, or passes the limit."""
    numbers = {cell: number for number, cell in enumerate(stops)}
    search, legs = Dijkstra(stops[origin], partial(legal_moves, ground)), dict[int, Route[Cell]]()
    yield f"From {origin}:"
    for cell in search:
        if len(legs) == len(stops) - 1 or search.cost[cell] > limit + TOLERANCE:
            break
        if cell in search.parent:
            step = f"{cell_name(search.parent[cell])} to {cell_name(cell)}"
            if cell in numbers:
                legs[numbers[cell]] = search.route(cell)
                step += f", stop {numbers[cell]}"
            yield f"{step}: {last_step(search, cell)}"
    return legs


def order_of(search: Dijkstra[Visits], visits: Visits) -> list[int]:
    return [stop for _, stop in search.route(visits).states]


def order_step(search: Dijkstra[Visits], visits: Visits) -> str:
    *before, last = order_of(search, visits)
    return f"{'-'.join(map(str, before))} to {last}: {last_step(search, visits)}"


def round_trip_steps(
    order: Sequence[int], legs: Mapping[int, Legs]
) -> Generator[str, None, list[Cell]]:
    """`order` begins and ends at the base."""
    yield f"So I take {'-'.join(map(str, order))}."
    ways = [legs[here][there].states for here, there in pairwise(order)]
    for (here, there), way in zip(pairwise(order), ways, strict=True):
        yield f"{here} to {there}: {' '.join(map(cell_name, way))}"
    return [ways[0][0], *(cell for way in ways for cell in way[1:])]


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
