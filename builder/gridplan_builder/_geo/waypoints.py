"""`waypoints-v1`: its answer, prompt and picture."""

import math
from bisect import bisect_left

from gridplan._kinds.geo.sphere import bearing, distance_km
from gridplan._kinds.geo.waypoints import Flight
from gridplan._rules import Task
from gridplan_builder._geo import network
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.network_picture import network_scene
from gridplan_builder._geo.places import DEGREES, HAVERSINE, mirrored, place_text
from gridplan_builder._geo.world_picture import destination
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import Scene

POINTS_BY_DIFFICULTY = (7, 10, 11, 14, 18)


def solve(flight: Flight) -> Solution:
    return network.solve(
        flight, f"spec.range_km is {flight.range_km}, too short to reach the goal; raise it"
    )


def _distances(flight: Flight) -> str:
    decimals = 1 if flight.range_km >= 100 else 4
    lines = (
        f"From {here}: "
        + ", ".join(
            f"to {there} = {flight.length(here, there):.{decimals}f}"
            for there in range(here + 1, flight.size)
        )
        for here in range(flight.size - 1)
    )
    return "\n".join(["Rounded, the distances in km are as follows, the same both ways.", *lines])


def prompt(flight: Flight) -> str:
    listed = (f"Point {index}: {place_text(each)}" for index, each in enumerate(flight.places))
    return "\n\n".join([
        f"Find the shortest route from point {flight.start} to point {flight.goal} through these "
        "waypoints. A leg follows the great circle from any point to any other and may be at most "
        f"{flight.range_km} km long. The range is restored at every stop, and stops cost nothing: "
        "minimise the total length of the legs.",
        "\n".join([DEGREES, *listed]),
        HAVERSINE,
        *([_distances(flight)] if flight.table else []),
        network.request(" in km"),
    ])  # fmt: skip


def canonical(flight: Flight) -> str:
    ends = flight.start, flight.goal
    others = [each for index, each in enumerate(flight.places) if index not in ends]
    forms = (
        (units[:2], sorted(units[2:]))
        for first, last in (ends, ends[::-1])
        for units in mirrored([flight.places[first], flight.places[last], *others])
    )
    return str((flight.range_km, min(forms)))


def picture(task: Task[Flight], attempt: Attempt | None) -> Scene:
    """Distances and bearings are true from the point midway between the ends."""
    flight = task.problem
    start, goal = flight.places[flight.start], flight.places[flight.goal]
    midway = destination(start, bearing(start, goal), distance_km(start, goal) / 2)
    centre = start._replace(latitude=midway[0], longitude=midway[1])
    polar = [(distance_km(centre, at), math.radians(bearing(centre, at))) for at in flight.places]
    notes = [
        f"From {flight.start}, {place_text(start)}",
        f"To {flight.goal}, {place_text(goal)}",
        f"Legs of at most {flight.range_km} km; north is up at the centre",
    ]
    positions = [(km * math.sin(aim), km * math.cos(aim)) for km, aim in polar]
    return network_scene(task, attempt, positions, notes)


MAKER = Maker[Flight](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda flight, _: 1 + bisect_left(POINTS_BY_DIFFICULTY[:-1], flight.size),
    shortcuts=network.SHORTCUTS,
    guess=network.guess,
    picture=picture,
    essay=ESSAY,
)
