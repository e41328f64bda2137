"""`great-circle-v1`: its solver, prompt, baselines, picture and sampler."""

import math
from bisect import bisect_left
from dataclasses import replace
from random import Random
from typing import Any

from gridplan._grading.json_text import dumps, whole
from gridplan._grading.rules import Task
from gridplan._kinds.geo import great_circle
from gridplan._kinds.geo.great_circle import BEARING_DEGREES, DISTANCE_SHARE, KIND, GreatCircle
from gridplan._kinds.geo.shared.sphere import EARTH_RADIUS_KM, bearing, distance_km, wrapped
from gridplan_builder._drawing.scene import GOAL, START, Marker, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, ReasoningTrace, Solution
from .shared import places
from .shared.grid_picture import read_attempt
from .shared.places import MARKER_RADIUS, flat_offset_km, on_map, place_text, unnamed_place
from .shared.reasoning import ESSAY
from .shared.text import closing_text

FARTHEST_KM_BY_DIFFICULTY = (3000, 7000, 12000)


def written(km: float, degrees: float, decimals: int = 6) -> dict[str, float]:
    degrees = round(degrees % 360, decimals) % 360
    return {"distance_km": whole(round(float(km), decimals)), "bearing": whole(float(degrees))}


def solve(problem: GreatCircle) -> Solution:
    km = distance_km(*problem)
    optimum = written(km, bearing(*problem), 4 if km > 1 else 7)
    return Solution(optimum, dumps(optimum))


def prompt(problem: GreatCircle) -> str:
    start, goal = problem
    return "\n\n".join([
        "Find the great-circle distance from the start to the goal, and the initial bearing: the "
        "direction in which that route leaves the start, in degrees clockwise from true north, "
        "from 0 up to 360.",
        f"{places.DEGREES}\nStart (1): {place_text(start)}\nGoal (2): {place_text(goal)}",
        f"{places.HAVERSINE} The initial bearing is atan2(y, x), where y = sin(dlon) cos(lat2) and "
        "x = cos(lat1) sin(lat2) - sin(lat1) cos(lat2) cos(dlon).",
        f"The distance must be right to within {DISTANCE_SHARE:.1%} and the bearing to within "
        f"{BEARING_DEGREES} degrees.",
        closing_text('{"distance_km": NUMBER, "bearing": NUMBER}'),
    ])  # fmt: skip


def canonical(problem: GreatCircle) -> str:
    """The start and the goal keep their order, since the way back has another bearing."""
    return str(min(places.mirrored(problem)))


def difficulty(problem: GreatCircle, solution: Solution) -> int:
    start, goal = problem
    if start.latitude == goal.latitude == 0 or solution.optimum["bearing"] % 180 == 0:
        return 1
    return 2 + bisect_left(FARTHEST_KM_BY_DIFFICULTY, solution.optimum["distance_km"])


def _straight(east: float, north: float) -> str:
    return dumps(written(math.hypot(east, north), math.degrees(math.atan2(east, north))))


def flat_earth(problem: GreatCircle) -> str:
    return _straight(*flat_offset_km(*problem))


def square_degrees(problem: GreatCircle) -> str:
    """As if a degree were as long at every latitude as on the equator."""
    start, goal = problem
    east, north = wrapped(goal.longitude - start.longitude), goal.latitude - start.latitude
    return _straight(math.radians(east) * EARTH_RADIUS_KM, math.radians(north) * EARTH_RADIUS_KM)


def guess(_: GreatCircle, rng: Random) -> str:
    return dumps(written(rng.uniform(0, math.pi * EARTH_RADIUS_KM), rng.uniform(0, 360)))


def picture(task: Task[GreatCircle], attempt: Attempt | None) -> Scene:
    start, goal = task.problem
    km, degrees = task.optimum["distance_km"], task.optimum["bearing"]
    scene = replace(
        places.world(),
        optimal=places.arc(start, degrees, km),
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
    claim = read_attempt(attempt, great_circle.read_leg)
    if not (attempt and claim):
        return scene
    plan = places.arc(start, degrees=claim[1], km=claim[0])
    return replace(scene, plan=plan, failure=None if attempt.grade.success else plan[-1][-1])


def reasoning_trace(task: Task[GreatCircle]) -> ReasoningTrace:
    start, goal = task.problem
    lat1, lat2 = math.radians(start.latitude), math.radians(goal.latitude)
    dlon = math.radians(goal.longitude - start.longitude)
    angle = distance_km(start, goal) / EARTH_RADIUS_KM
    y = math.sin(dlon) * math.cos(lat2)
    x = math.cos(lat1) * math.sin(lat2) - math.sin(lat1) * math.cos(lat2) * math.cos(dlon)
    yield f"In radians, lat1 = {lat1:.6g}, lat2 = {lat2:.6g} and dlon = {dlon:.6g}."
    yield f"The haversine is {math.sin(angle / 2) ** 2:.6g}, of a central angle of {angle:.6g}."
    yield f"The angle times {EARTH_RADIUS_KM} km is {task.optimum['distance_km']} km."
    yield f"For the bearing, y = {y:.6g} and x = {x:.6g}."
    yield f"atan2(y, x) is {task.optimum['bearing']} degrees from north."
    return task.answer


MAKER = Maker(
    solve=solve,
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    baselines={"flat Earth": flat_earth, "square degrees": square_degrees},
    guess=guess,
    picture=picture,
    essay=ESSAY,
)


# The sampler.

JOURNEY_KM = (800, *FARTHEST_KM_BY_DIFFICULTY, 19_000)


def propose(seed: int, difficulty: int) -> Any:
    rng = Random(seed)
    if difficulty > 1:
        atlas = places.airports()
        if not (ends := places.random_pair(rng, atlas, *JOURNEY_KM[difficulty - 2 : difficulty])):
            return None
        start, goal = (list(atlas.places[index]) for index in ends)
        return {"start": start, "goal": goal}
    # On opposite meridians the route crosses a pole, and arithmetic alone gives its length.
    side, longitude = rng.choice((1, -1)), rng.randrange(-179, 180)
    first, second = side * rng.uniform(20, 85), side * rng.uniform(-10, 85)
    return {
        "start": unnamed_place(first, longitude),
        "goal": unnamed_place(second, longitude + 180),
    }


def flat_earth_fails(problem: GreatCircle, solution: Solution) -> bool:
    east, north = flat_offset_km(*problem)
    error = wrapped(math.degrees(math.atan2(east, north)) - solution.optimum["bearing"])
    return abs(error) > 2 * BEARING_DEGREES


_SAMPLER = RejectionSampler(propose, flat_earth_fails)
STRATA = [Stratum(KIND, difficulty, _SAMPLER) for difficulty in DIFFICULTIES]
