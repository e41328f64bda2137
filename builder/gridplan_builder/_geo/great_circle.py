"""`great-circle-v1`: its answer, prompt, lazy policies and picture."""

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from random import Random

from gridplan._answers import Malformed, field, number, read_object
from gridplan._json import dumps, whole
from gridplan._kinds.geo.great_circle import BEARING_DEGREES, DISTANCE_SHARE, Journey
from gridplan._kinds.geo.sphere import EARTH_RADIUS_KM, bearing, distance_km, wrapped
from gridplan._rules import Task
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_text import closing
from gridplan_builder._geo.places import DEGREES, HAVERSINE, flat_offset_km, mirrored, place_text
from gridplan_builder._geo.world_picture import MARKER_RADIUS, arc, on_map, world
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import GOAL, START, Marker, Scene

FARTHEST_KM_BY_DIFFICULTY = (3000, 7000, 12000)


def written(km: float, degrees: float, decimals: int = 6) -> dict[str, float]:
    degrees = round(degrees % 360, decimals) % 360
    return {"distance_km": whole(round(float(km), decimals)), "bearing": whole(float(degrees))}


def solve(journey: Journey) -> Solution:
    km = distance_km(*journey)
    optimum = written(km, bearing(*journey), 4 if km > 1 else 7)
    return Solution(optimum, dumps(optimum))


def prompt(journey: Journey) -> str:
    return "\n\n".join([
        "Find the great-circle distance from the start to the goal, and the initial bearing: the "
        "direction in which that route leaves the start, in degrees clockwise from true north, "
        "from 0 up to 360.",
        f"{DEGREES}\nStart (1): {place_text(journey.start)}\nGoal (2): {place_text(journey.goal)}",
        f"{HAVERSINE} The initial bearing is atan2(y, x), where y = sin(dlon) cos(lat2) and "
        "x = cos(lat1) sin(lat2) - sin(lat1) cos(lat2) cos(dlon).",
        f"The distance must be right to within {DISTANCE_SHARE:.1%} and the bearing to within "
        f"{BEARING_DEGREES} degrees.",
        closing('{"distance_km": NUMBER, "bearing": NUMBER}'),
    ])  # fmt: skip


def canonical(journey: Journey) -> str:
    """The ends keep their order, as the way back begins on another bearing."""
    return str(min(mirrored(journey)))


def difficulty(journey: Journey, solution: Solution) -> int:
    start, goal = journey
    if start.latitude == goal.latitude == 0 or solution.optimum["bearing"] % 180 == 0:
        return 1
    return 2 + bisect_left(FARTHEST_KM_BY_DIFFICULTY, solution.optimum["distance_km"])


def _straight(east: float, north: float) -> str:
    return dumps(written(math.hypot(east, north), math.degrees(math.atan2(east, north))))


def flat_earth(journey: Journey) -> str:
    return _straight(*flat_offset_km(*journey))


def square_degrees(journey: Journey) -> str:
    """As if a degree were as long at every latitude as on the equator."""
    start, goal = journey
    east, north = wrapped(goal.longitude - start.longitude), goal.latitude - start.latitude
    return _straight(math.radians(east) * EARTH_RADIUS_KM, math.radians(north) * EARTH_RADIUS_KM)


def guess(_: Journey, rng: Random) -> str:
    return dumps(written(rng.uniform(0, math.pi * EARTH_RADIUS_KM), rng.uniform(0, 360)))


def picture(task: Task[Journey], attempt: Attempt | None) -> Scene:
    start, goal = task.problem
    km, degrees = task.optimum["distance_km"], task.optimum["bearing"]
    scene = replace(
        world(),
        optimal=arc(start, degrees, km),
        markers=[
            Marker(on_map(*start[1:]), START, "S", MARKER_RADIUS),
            Marker(on_map(*goal[1:]), GOAL, "G", MARKER_RADIUS),
        ],
        notes=[
            f"S: {place_text(start)}",
            f"G: {place_text(goal)}",
            f"{km:.6g} km, leaving on a bearing of {degrees:.1f} degrees",
        ],
    )
    if attempt:
        with suppress(Malformed):
            answer = read_object(attempt.submission)
            said = (number(field(answer, name), name) for name in ("bearing", "distance_km"))
            plan = arc(start, *said)
            return replace(
                scene, plan=plan, failure=None if attempt.grade.success else plan[-1][-1]
            )
    return scene


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    shortcuts={"flat Earth": flat_earth, "square degrees": square_degrees},
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
