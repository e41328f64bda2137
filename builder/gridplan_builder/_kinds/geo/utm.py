"""`utm-v1`: its solver, prompt, baselines, picture and sampler."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from gridplan._grading.json_text import dumps, whole
from gridplan._grading.rules import Task
from gridplan._kinds.geo import utm
from gridplan._kinds.geo.shared.sphere import Place, closeness
from gridplan._kinds.geo.utm import DISTANCE_METRES, DISTANCE_SHARE, UtmPoints, hemisphere, zone
from gridplan_builder._drawing.scene import INK, Marker, Point, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Solution
from .shared import places
from .shared.grid_picture import read_attempt
from .shared.places import DEGREES, MARKER_RADIUS, flat_offset_km, on_map, place_text, unnamed_place
from .shared.reasoning import ESSAY
from .shared.text import closing_text

FALSE_NORTHING = 10_000_000

ZONES = """\
Zones are strips 6 degrees wide, numbered 1 to 60 eastward from longitude -180. A strip includes \
its western edge and not its eastern one, and longitude 180 is the same as -180. There are two \
exceptions:
- Norway: where 56 <= latitude < 64 and 3 <= longitude < 12, the zone is 32.
- Svalbard: where latitude >= 72, the zone is 31 for 0 <= longitude < 9, 33 for 9 <= longitude < \
21, 35 for 21 <= longitude < 33 and 37 for 33 <= longitude < 42.
Write a zone as its number and its hemisphere, N for latitude >= 0 and S below that. The letter is \
not a latitude band."""

SERIES = """\
Project both points with this series for the WGS84 ellipsoid. Angles are in radians, x and y are \
in metres, lon0 = 6 * (point 1's zone number) - 183 degrees, and lon - lon0 is taken the short \
way round the globe.
N = 6378137 / sqrt(1 - 0.00669438 sin(lat)^2)
T = tan(lat)^2, C = 0.0067395 cos(lat)^2, A = (lon - lon0) cos(lat)
M = 6367449.146 lat - 16038.509 sin(2 lat) + 16.833 sin(4 lat)
x = 0.9996 N (A + (1 - T + C) A^3 / 6)
y = 0.9996 (M + N tan(lat) (A^2 / 2 + (5 - T + 9 C) A^4 / 24))"""


@cache
def _projection(number: int) -> Callable[[float, float], tuple[float, float]]:
    from pyproj import Transformer

    # A bare pipeline looks up no datum grid, so PROJ has nothing to fetch.
    return Transformer.from_pipeline(f"+proj=utm +zone={number} +ellps=WGS84").transform


def projected(points: UtmPoints) -> list[tuple[float, float]]:
    """The first two points on the first one's grid, with negative northings in the south."""
    project = _projection(utm.zone_number(points.places[0]))
    return [project(each.longitude, each.latitude) for each in points.places[:2]]


def grid_metres(points: UtmPoints) -> float | None:
    return whole(round(math.dist(*projected(points)), 1)) if points.distance_from else None


def submission(zones: Iterable[str], metres: float | None) -> str:
    return dumps({"zones": list(zones)} | ({} if metres is None else {"distance_m": metres}))


def solve(points: UtmPoints) -> Solution:
    zones, metres = list(map(zone, points.places)), grid_metres(points)
    return Solution({"zones": zones, "distance_m": metres}, submission(zones, metres))


def _grid_coordinates(points: UtmPoints) -> str:
    lines = [
        f"Point {index}: easting {east:.0f} m, northing "
        f"{north + FALSE_NORTHING * (hemisphere(place) == 'S'):.0f} m"
        for index, place, (east, north) in zip(
            (1, 2), points.places, projected(points), strict=False
        )
    ]
    return "\n".join([
        "These are their coordinates on that grid. The northing of a point south of the equator "
        f"includes a false northing of {FALSE_NORTHING} m, and that of any other point does not.",
        *lines,
    ])  # fmt: skip


def prompt(points: UtmPoints) -> str:
    listed = (f"Point {n}: {place_text(each)}" for n, each in enumerate(points.places, 1))
    parts = ["Find the UTM zone of each point.", "\n".join([DEGREES, *listed]), ZONES]
    form = '{"zones": ["ZONE", ...]}'
    if points.distance_from:
        form = '{"zones": ["ZONE", ...], "distance_m": NUMBER}'
        parts.append(
            "Also find the grid distance between points 1 and 2: the length in metres of the "
            "straight line between them when both are projected on the grid of point 1's zone "
            f"number. It must be right to within {DISTANCE_SHARE:.1%} or {DISTANCE_METRES} m, "
            "whichever is more. "
            + (_grid_coordinates(points) if points.distance_from == "grid" else SERIES)
        )
    notes = 'List one zone for each point, in order; zone 7 in the north is written "7N".'
    return "\n\n".join([*parts, closing_text(form, notes)])


def canonical(points: UtmPoints) -> str:
    """Zones are fixed to the Earth, so only the order of the points and their names are free."""
    units = list(map(places.in_units, points.places))
    paired = 2 if points.distance_from else 0
    grid = utm.zone_number(points.places[0]) if paired else 0
    return str((grid, sorted(units[:paired]), sorted(units[paired:])))


def difficulty(points: UtmPoints, _: Solution) -> int:
    exceptional = any(utm.zone_number(it) != utm.plain_zone(it.longitude) for it in points.places)
    return 1 + exceptional + (len(points.places) > 3) + 2 * (points.distance_from == "degrees")


def plain_zones(points: UtmPoints) -> str:
    """The 6-degree formula with no exceptions, and the right distance."""
    zones = (f"{math.floor(each.longitude) // 6 + 31}{hemisphere(each)}" for each in points.places)
    return submission(zones, grid_metres(points))


def flat_earth(points: UtmPoints) -> str | None:
    """The right zones, and a distance that ignores the projection."""
    if not points.distance_from:
        return None
    km = math.hypot(*flat_offset_km(*points.places[:2]))
    return submission(map(zone, points.places), round(1000 * km))


def guess(points: UtmPoints, rng: Random) -> str:
    zones = [f"{rng.randint(1, 60)}{rng.choice('NS')}" for _ in points.places]
    return submission(zones, rng.randrange(500_000) if points.distance_from else None)


def _outline(name: str, place: Place) -> list[Point]:
    """A zone's strip beside a place, or as near to it as the zone's hemisphere comes."""
    middle = utm.central_meridian(min(int(name[:-1]), 60))
    nearby = range(max(middle - 6, -180), min(middle + 6, 180))
    held = [x for x in nearby if zone(place._replace(longitude=x))[:-1] == name[:-1]]
    west, east = (held[0], held[-1] + 1) if held else (middle - 3, middle + 3)
    centre = abs(place.latitude) * (1 if name[-1] == "N" else -1)
    south, north = max(centre - 9, -90), min(centre + 9, 90)
    corners = (south, west), (north, west), (north, east), (south, east), (south, west)
    return [on_map(*corner) for corner in corners]


def picture(task: Task[UtmPoints], attempt: Attempt | None) -> Scene:
    points, zones, metres = task.problem.places, task.optimum["zones"], task.optimum["distance_m"]
    spots = [on_map(*each[1:]) for each in points]
    given = read_attempt(attempt, utm.read_zones) or []
    plan = list(map(_outline, given, points))
    wrong = (each for each, name, right in zip(plan, given, zones, strict=False) if name != right)
    notes = [f"{n}: {place_text(each)}, zone {zone(each)}" for n, each in enumerate(points, 1)]
    return replace(
        places.world(),
        optimal=list(map(_outline, zones, points)),
        plan=plan,
        failure=next((outline[0] for outline in wrong), None),
        markers=[Marker(at, INK, str(n), MARKER_RADIUS) for n, at in enumerate(spots, 1)],
        notes=notes if metres is None else [*notes, f"Grid distance from 1 to 2: {metres} m"],
    )


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    baselines={"plain 6-degree zones": plain_zones, "flat Earth": flat_earth},
    guess=guess,
    picture=picture,
    essay=ESSAY,
)


# The sampler.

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
REGIONS: tuple[tuple[tuple[Region, ...], tuple[Region, ...]], ...] = (
    ((NORTH, SOUTH), (SOUTH,)),
    ((EQUATOR, DATE_LINE), (NORWAY,)),
    ((NORWAY, EQUATOR), (SVALBARD, DATE_LINE, AROUND_NORWAY)),
    ((NORWAY, SOUTH, EQUATOR), (SVALBARD, AROUND_NORWAY, DATE_LINE)),
    ((SVALBARD, DATE_LINE), (AROUND_SVALBARD, NORWAY, SVALBARD, SOUTH, DATE_LINE)),
)


def _within(rng: Random, region: Region) -> list[Any]:
    latitude, longitude = rng.uniform(*region[:2]), rng.uniform(*region[2:])
    if region == DATE_LINE and rng.random() < 0.6:
        longitude = 180
    return unnamed_place(latitude, longitude)


def propose(seed: int, difficulty: int) -> Any:
    rng = Random(seed)
    paired, others = REGIONS[difficulty - 1]
    region, reach = rng.choice(paired), 0.3 if difficulty == 1 else 1.5
    first = _within(rng, region)
    north = -first[1] - math.copysign(rng.random(), first[1]) if region == EQUATOR else 0
    second = unnamed_place(
        first[1] + (north or rng.uniform(-reach, reach) / 2), first[2] + rng.uniform(-reach, reach)
    )
    if not utm.share_a_grid(Place(*first), Place(*second)):
        return None
    rest = [_within(rng, each) for each in rng.sample(others, len(others))]
    return {
        "points": [first, second, *rest],
        "distance_from": "grid" if difficulty < 4 else "degrees",
    }


def flat_earth_fails(points: UtmPoints, solution: Solution) -> bool:
    """Whether a flat Earth gives the wrong distance. A figure near a rounding tie also rejects."""
    metres, ends = solution.optimum["distance_m"], projected(points)
    rounded = (10 * math.dist(*ends), *ends[0], *ends[1])
    if metres < 5000 or any(abs(each % 1 - 0.5) < 1e-4 for each in rounded):
        return False
    flat = 1000 * math.hypot(*flat_offset_km(*points.places[:2]))
    return closeness(flat - metres, DISTANCE_SHARE * metres) < 0.8


_SAMPLER = RejectionSampler(propose, flat_earth_fails)
STRATA = [Stratum(utm.KIND, difficulty, _SAMPLER) for difficulty in DIFFICULTIES]
