"""Sampling `coordinates` tasks from a user's own places."""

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
from gridplan_schema._validation import brief

MAX_PLACES = 100_000
MAX_NAME_LENGTH = 200
MAX_STOPS, MAX_ZONES = 12, 4
# A kind is taken to have run out after this many draws in a row that bring nothing new.
MAX_MISSES = 40

Point = tuple[str, float, float]
"""A name, a latitude and a longitude."""


def sample_specs(points: Sequence[Point], count: int, seed: int) -> list[tuple[str, Any]]:
    """The kinds in turn. If one runs out, the others make up for it."""
    if len(specs := specs_from(points, Random(seed), -(-count // len(_SAMPLERS)))) < count:
        specs = specs_from(points, Random(seed), count)
    kinds = dict.fromkeys(kind for kind, _ in specs)
    rounds = zip_longest(*([each for each in specs if each[0] == kind] for kind in kinds))
    return list(filter(None, chain.from_iterable(rounds)))[:count]


def specs_from(
    points: Sequence[Point], rng: Random, each: int = 1
) -> list[tuple[str, dict[str, Any]]]:
    """Up to `each` distinct (kind, spec) pairs of each kind, all of which `make_task` accepts.

    A kind gives fewer where the points run out, and none where they cannot pose it, as for UTM
    beyond latitudes -80 and 84.
    """
    if not 2 <= len(points) <= MAX_PLACES:
        raise TaskError(f"there are {len(points):,} places; give from 2 to {MAX_PLACES:,}")
    atlas = Atlas([_place(index, *point) for index, point in enumerate(points, 1)])
    specs = []
    for kind, draw in _SAMPLERS.items():
        found: dict[bytes, dict[str, Any]] = {}
        misses = 0
        while len(found) < each and misses < MAX_MISSES:
            before = len(found)
            # Coincident, antipodal and polar points pose no task, and others may be drawn instead.
            with suppress(TaskError):
                spec, problem = read_spec(kind, draw(rng, atlas))
                found.setdefault(fingerprint_of(kind, problem), spec)
            misses = misses + 1 if len(found) == before else 0
        specs += [(kind, spec) for spec in found.values()]
    return specs


def _place(index: int, name: str, latitude: float, longitude: float) -> Place:
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise TaskError(
            f"place {index}, {brief(name)}, is at ({latitude}, {longitude}); latitudes run from "
            "-90 to 90 and longitudes from -180 to 180"
        )
    if len(name) > MAX_NAME_LENGTH:
        raise TaskError(
            f"place {index}'s name is over {MAX_NAME_LENGTH} characters long; shorten it"
        )
    return Place(name, whole(float(latitude)), whole(float(longitude)))


def _great_circle(rng: Random, atlas: Atlas) -> Any:
    start, goal = rng.sample(atlas.places, 2)
    return {"start": start, "goal": goal}


def _zones(rng: Random, atlas: Atlas) -> Any:
    drawn = rng.sample(atlas.places, min(len(atlas.places), 200))
    mapped = [each for each in drawn if -80 <= each.latitude <= 84]
    # Only a close pair shares a grid, so the first place is measured to a neighbour if it can be.
    close = [each for each in mapped[1:] if share_a_grid(mapped[0], each)]
    if not close:
        return {"points": mapped[:MAX_ZONES]}
    rest = [each for each in mapped[1:] if each is not close[0]]
    given = rng.choice(("grid", "degrees"))
    return {"points": [mapped[0], close[0], *rest][:MAX_ZONES], "distance_from": given}


def _waypoints(rng: Random, atlas: Atlas) -> Any:
    """The hardest of a few draws: one that beats the lazy policies, else one that needs a stop."""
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
        if (rank := bool(flight.leg_error(flight.start, flight.goal))) > best_rank:
            best, best_rank = spec, rank
    return best


_SAMPLERS: dict[str, Callable[[Random, Atlas], Any]] = {
    KIND: _great_circle,
    utm.KIND: _zones,
    waypoints.KIND: _waypoints,
}
