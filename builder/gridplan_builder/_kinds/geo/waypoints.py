"""`waypoints-v1`: its solver, prompt, baselines, picture and sampler."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np

from gridplan import TaskError
from gridplan._grading.json_text import whole
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared.sphere import bearing, distance_km
from gridplan._kinds.geo.waypoints import KIND, Waypoints
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Solution
from .shared import network, places
from .shared.places import Atlas
from .shared.reasoning import ESSAY

POINTS_BY_DIFFICULTY = (7, 10, 11, 14, 18)


def solve(problem: Waypoints) -> Solution:
    if (solution := network.shortest_route(problem)) is None:
        raise TaskError(
            f"spec.range_km is {problem.range_km}, too short to reach the goal; raise it"
        )
    return solution


def _distances(problem: Waypoints) -> str:
    decimals = 1 if problem.range_km >= 100 else 4
    lines = (
        f"From {here}: "
        + ", ".join(
            f"to {there} = {problem.length(here, there):.{decimals}f}"
            for there in range(here + 1, len(problem.points))
        )
        for here in range(len(problem.points) - 1)
    )
    return "\n".join(["Rounded, the distances in km are as follows, the same both ways.", *lines])


def prompt(problem: Waypoints) -> str:
    listed = (
        f"Point {index}: {places.place_text(each)}" for index, each in enumerate(problem.points)
    )
    return "\n\n".join([
        f"Find the shortest route from point {problem.start} to point {problem.goal} through these "
        "waypoints. A leg follows the great circle from any point to any other and may be at most "
        f"{problem.range_km} km long. The range is restored at every stop, and stops cost nothing: "
        "minimise the total length of the legs.",
        "\n".join([places.DEGREES, *listed]),
        places.HAVERSINE,
        *([_distances(problem)] if problem.table else []),
        network.closing(" in km"),
    ])  # fmt: skip


def canonical(problem: Waypoints) -> str:
    ends = problem.start, problem.goal
    others = [each for index, each in enumerate(problem.points) if index not in ends]
    forms = (
        (units[:2], sorted(units[2:]))
        for first, last in (ends, ends[::-1])
        for units in places.mirrored([problem.points[first], problem.points[last], *others])
    )
    return str((problem.range_km, min(forms)))


def picture(task: Task[Waypoints], attempt: Attempt | None) -> Scene:
    """Distances and bearings are true from the point midway between the ends."""
    problem = task.problem
    start, goal = problem.points[problem.start], problem.points[problem.goal]
    midway = places.destination(start, bearing(start, goal), distance_km(start, goal) / 2)
    centre = start._replace(latitude=midway[0], longitude=midway[1])
    polar = [(distance_km(centre, at), math.radians(bearing(centre, at))) for at in problem.points]
    notes = [
        f"From {problem.start}, {places.place_text(start)}",
        f"To {problem.goal}, {places.place_text(goal)}",
        f"Legs of at most {problem.range_km} km; north is up at the centre",
    ]
    positions = [(km * math.sin(aim), km * math.cos(aim)) for km, aim in polar]
    return network.network_scene(task, attempt, positions, notes)


MAKER = Maker[Waypoints](
    solve=solve,
    reasoning_trace=network.reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda problem, _: 1 + bisect_left(POINTS_BY_DIFFICULTY[:-1], len(problem.points)),
    baselines=network.BASELINES,
    guess=network.guess,
    picture=picture,
    essay=ESSAY,
)


# The sampler.

FLIGHT_KM = (1500, 7000)

# Every distance differs from the range by more than this share, so rounding decides no leg.
CLEARANCE = 0.003
WIDEST_DETOUR = 1.45


def corridor(atlas: Atlas, start: int, goal: int) -> list[int]:
    """The places at which a stop makes the journey at most `WIDEST_DETOUR` times as long."""
    out, back = atlas.km_from(start), atlas.km_from(goal)
    near: list[int] = np.flatnonzero(out + back <= WIDEST_DETOUR * out[goal]).tolist()
    return [each for each in near if each != start and each != goal]


def minimum_range(km: Sequence[Sequence[float]], start: int, goal: int) -> float:
    """The longest leg of the route whose longest leg is shortest, by Prim's algorithm."""
    gaps = {index: each for index, each in enumerate(km[start]) if index != start}
    longest = 0.0
    while goal in gaps:
        nearest = min(gaps, key=gaps.__getitem__)
        longest = max(longest, gaps.pop(nearest))
        gaps = {index: min(gap, km[nearest][index]) for index, gap in gaps.items()}
    return longest


def waypoints_spec(rng: Random, atlas: Atlas, start: int, goal: int, stops: list[int]) -> Any:
    """The points in a random order, with a range a little over the least that reaches the goal."""
    chosen = [start, goal, *stops]
    rng.shuffle(chosen)
    start, goal, km = chosen.index(start), chosen.index(goal), atlas.km_among(chosen)
    wanted = minimum_range(km.tolist(), start, goal) * (1.02 + 0.3 * rng.random())
    decimals = 2 - math.floor(math.log10(wanted))
    limit = round(wanted, decimals)
    while (abs(km - limit) <= CLEARANCE * limit).any():
        limit = round(limit + 10**-decimals, decimals)
    points = [list(atlas.places[index]) for index in chosen]
    return {"points": points, "start": start, "goal": goal, "range_km": whole(limit)}


def propose(seed: int, difficulty: int) -> Any:
    rng, atlas, stops = Random(seed), places.airports(), POINTS_BY_DIFFICULTY[difficulty - 1] - 2
    ends = places.random_pair(rng, atlas, *FLIGHT_KM)
    if not ends or len(near := corridor(atlas, *ends)) < stops:
        return None
    spec = waypoints_spec(rng, atlas, *ends, rng.sample(near, stops))
    return spec | {"table": True} if difficulty <= 2 else spec


_SAMPLER = RejectionSampler(propose, partial(network.is_hard_network, KIND))
STRATA = [Stratum(KIND, difficulty, _SAMPLER) for difficulty in DIFFICULTIES]
