"""The `coordinates` tier: great circles, UTM zones and chains of airports."""

import math
from random import Random
from typing import Any

import numpy as np

from gridplan._json import whole
from gridplan._kinds.geo import great_circle, utm, waypoints
from gridplan._kinds.geo.sphere import Place, closeness, wrapped
from gridplan_builder._geo import network
from gridplan_builder._geo.airports import Atlas, airports
from gridplan_builder._geo.flights import corridor, flight_spec
from gridplan_builder._geo.great_circle import FARTHEST_KM_BY_DIFFICULTY
from gridplan_builder._geo.places import flat_offset_km
from gridplan_builder._geo.utm import projected
from gridplan_builder._geo.waypoints import POINTS_BY_DIFFICULTY
from gridplan_builder._makers import Solution
from gridplan_builder._sampling import OneByOne, Stratum

JOURNEY_KM = (800, *FARTHEST_KM_BY_DIFFICULTY, 19_000)
FLIGHT_KM = (1500, 7000)

# South, north, west and east, in degrees.
Region = tuple[float, float, float, float]
NORTH: Region = (1, 55, -174, 174)
SOUTH: Region = (-79, -1, -174, 174)
EQUATOR: Region = (-0.6, 0.6, -174, 174)
DATE_LINE: Region = (-70, 70, 179, 181)
NORWAY: Region = (56, 63.99, 3, 5.99)
AROUND_NORWAY: Region = (54, 66, 0, 9)
SVALBARD: Region = (72, 82, 6, 36)
AROUND_SVALBARD: Region = (69, 82, -3, 45)
# The pair to be measured lies in one of the first regions; each of the rest adds a point.
SURVEYS: tuple[tuple[tuple[Region, ...], tuple[Region, ...]], ...] = (
    ((NORTH, SOUTH), (SOUTH,)),
    ((EQUATOR, DATE_LINE), (NORWAY,)),
    ((NORWAY, EQUATOR), (SVALBARD, DATE_LINE, AROUND_NORWAY)),
    ((NORWAY, SOUTH, EQUATOR), (SVALBARD, AROUND_NORWAY, DATE_LINE)),
    ((SVALBARD, DATE_LINE), (AROUND_SVALBARD, NORWAY, SVALBARD, SOUTH, DATE_LINE)),
)


def _spot(latitude: float, longitude: float) -> list[Any]:
    east = longitude if abs(longitude) <= 180 else wrapped(longitude)
    return ["", whole(round(float(latitude), 2)), whole(round(float(east), 2))]


def _pair(rng: Random, atlas: Atlas, nearest: float, farthest: float) -> tuple[int, int] | None:
    start = rng.randrange(len(atlas.places))
    km = atlas.km_from(start)
    goals = np.flatnonzero((nearest < km) & (km <= farthest)).tolist()
    return (start, rng.choice(goals)) if goals else None


def propose_journey(seed: int, difficulty: int) -> Any:
    rng = Random(seed)
    if difficulty > 1:
        if not (ends := _pair(rng, airports(), *JOURNEY_KM[difficulty - 2 : difficulty])):
            return None
        start, goal = (list(airports().places[index]) for index in ends)
        return {"start": start, "goal": goal}
    # On opposite meridians the route crosses a pole, and arithmetic alone gives its length.
    side, longitude = rng.choice((1, -1)), rng.randrange(-179, 180)
    first, second = side * rng.uniform(20, 85), side * rng.uniform(-10, 85)
    return {"start": _spot(first, longitude), "goal": _spot(second, longitude + 180)}


def flat_earth_fails(journey: great_circle.Journey, solution: Solution) -> bool:
    east, north = flat_offset_km(*journey)
    error = wrapped(math.degrees(math.atan2(east, north)) - solution.optimum["bearing"])
    return abs(error) > 2 * great_circle.BEARING_DEGREES


def _within(rng: Random, region: Region) -> list[Any]:
    latitude, longitude = rng.uniform(*region[:2]), rng.uniform(*region[2:])
    if region == DATE_LINE and rng.random() < 0.6:
        longitude = 180
    return _spot(latitude, longitude)


def propose_zones(seed: int, difficulty: int) -> Any:
    rng = Random(seed)
    paired, others = SURVEYS[difficulty - 1]
    region, reach = rng.choice(paired), 0.3 if difficulty == 1 else 1.5
    first = _within(rng, region)
    north = -first[1] - math.copysign(rng.random(), first[1]) if region == EQUATOR else 0
    second = _spot(
        first[1] + (north or rng.uniform(-reach, reach) / 2), first[2] + rng.uniform(-reach, reach)
    )
    if not utm.share_a_grid(Place(*first), Place(*second)):
        return None
    rest = [_within(rng, each) for each in rng.sample(others, len(others))]
    return {
        "points": [first, second, *rest],
        "distance_from": "grid" if difficulty < 4 else "degrees",
    }


def needs_the_grid(points: utm.Points, solution: Solution) -> bool:
    """Whether a flat Earth misses the distance, and no stored or printed figure rounds narrowly."""
    metres, ends = solution.optimum["distance_m"], projected(points)
    rounded = (10 * math.dist(*ends), *ends[0], *ends[1])
    if metres < 5000 or any(abs(each % 1 - 0.5) < 1e-4 for each in rounded):
        return False
    flat = 1000 * math.hypot(*flat_offset_km(*points.places[:2]))
    return closeness(flat - metres, utm.DISTANCE_SHARE * metres) < 0.8


def propose_flight(seed: int, difficulty: int) -> Any:
    rng, atlas, stops = Random(seed), airports(), POINTS_BY_DIFFICULTY[difficulty - 1] - 2
    if not (ends := _pair(rng, atlas, *FLIGHT_KM)) or len(near := corridor(atlas, *ends)) < stops:
        return None
    spec = flight_spec(rng, atlas, *ends, rng.sample(near, stops))
    return spec | {"table": True} if difficulty <= 2 else spec


SAMPLERS = {
    great_circle.KIND: OneByOne(propose_journey, flat_earth_fails),
    utm.KIND: OneByOne(propose_zones, needs_the_grid),
    waypoints.KIND: OneByOne(propose_flight, network.is_hard),
}
TIERS = {
    "coordinates": [
        Stratum(kind, difficulty, sampler)
        for kind, sampler in SAMPLERS.items()
        for difficulty in range(1, 6)
    ]
}
