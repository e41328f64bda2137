"""One essay full of keywords, to measure what the rubric pays for words without a right answer."""

from itertools import zip_longest

from gridplan._kinds.geo.shared.rubric import TERM_POOL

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
