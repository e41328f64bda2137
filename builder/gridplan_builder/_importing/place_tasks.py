"""Sampling `coordinates` tasks from a user's own places."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from random import Random
from typing import Any

from gridplan import TaskError
from gridplan._grading.json_text import whole
from gridplan._kinds.geo import utm, waypoints
from gridplan._kinds.geo.great_circle import KIND
from gridplan._kinds.geo.shared.sphere import Place, distance_km
from gridplan._kinds.geo.utm import share_a_grid
from gridplan._kinds.geo.waypoints import parse
from gridplan_builder._kinds.geo.shared.network import is_hard_network, shortest_route
from gridplan_builder._kinds.geo.shared.places import Atlas
from gridplan_builder._kinds.geo.waypoints import corridor, waypoints_spec
from gridplan_builder._tasks.rows import read_spec
from gridplan_builder._tasks.splits import fingerprint_of

MAX_PLACES = 100_000
MAX_STOPS, MAX_ZONES = 12, 4
# Sampling of a kind stops after this many consecutive draws without a new task.
MAX_MISSES = 40

Point = tuple[str, float, float]
"""A name, a latitude and a longitude."""


def sample_specs(points: Sequence[Point], count: int, seed: int) -> list[tuple[str, Any]]:
    """Up to `count` (kind, spec) pairs, alternating the kinds. If one runs out, others fill in."""
    atlas = Atlas([Place(name, whole(float(lat)), whole(float(lon))) for name, lat, lon in points])
    for per_kind in (math.ceil(count / len(_SAMPLERS)), count):
        rng = Random(seed)
        by_kind = [_distinct_specs(kind, atlas, rng, per_kind) for kind in _SAMPLERS]
        if sum(map(len, by_kind)) >= count:
            break
    return list(filter(None, chain.from_iterable(zip_longest(*by_kind))))[:count]


def _distinct_specs(kind: str, atlas: Atlas, rng: Random, count: int) -> list[tuple[str, Any]]:
    """Fewer than `count` if the places allow no more. UTM allows none beyond -80 and 84 degrees."""
    found: dict[bytes, Any] = {}
    misses = 0
    while len(found) < count and misses < MAX_MISSES:
        before = len(found)
        # Coincident, antipodal and polar points give no valid task.
        with suppress(TaskError):
            spec, problem = read_spec(kind, _SAMPLERS[kind](rng, atlas))
            found.setdefault(fingerprint_of(kind, problem), spec)
        misses = misses + 1 if len(found) == before else 0
    return [(kind, spec) for spec in found.values()]


def _great_circle(rng: Random, atlas: Atlas) -> Any:
    start, goal = rng.sample(atlas.places, 2)
    return {"start": start, "goal": goal}


def _utm(rng: Random, atlas: Atlas) -> Any:
    drawn = rng.sample(atlas.places, min(len(atlas.places), 200))
    mapped = [each for each in drawn if -80 <= each.latitude <= 84]
    # A grid distance needs two nearby places, so the second place is a neighbour if there is one.
    close = [each for each in mapped[1:] if share_a_grid(mapped[0], each)]
    if not close:
        return {"points": mapped[:MAX_ZONES]}
    rest = [each for each in mapped[1:] if each is not close[0]]
    given = rng.choice(("grid", "degrees"))
    return {"points": [mapped[0], close[0], *rest][:MAX_ZONES], "distance_from": given}


def _waypoints(rng: Random, atlas: Atlas) -> Any:
    """The hardest of a few draws: one that defeats the filters, else one that needs a stop."""
    best, best_rank = None, -1
    for _ in range(min(len(atlas.places), 12)):
        start, goal = rng.sample(range(len(atlas.places)), 2)
        if distance_km(atlas.places[start], atlas.places[goal]) < 0.002:
            continue
        near = corridor(atlas, start, goal)
        if len(atlas.places) <= MAX_STOPS + 2:
            near = [index for index in range(len(atlas.places)) if index not in (start, goal)]
        spec = waypoints_spec(rng, atlas, start, goal, rng.sample(near, min(len(near), MAX_STOPS)))
        flight = parse(spec)
        solution = shortest_route(flight)
        if solution and is_hard_network(waypoints.KIND, flight, solution):
            return spec
        if (rank := bool(flight.leg_fault(flight.start, flight.goal))) > best_rank:
            best, best_rank = spec, rank
    return best


_SAMPLERS: dict[str, Callable[[Random, Atlas], Any]] = {
    KIND: _great_circle,
    utm.KIND: _utm,
    waypoints.KIND: _waypoints,
}
