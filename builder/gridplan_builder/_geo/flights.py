"""Drawing a `waypoints-v1` spec from an atlas: a corridor of places, and a range that binds."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from gridplan._json import whole
from gridplan_builder._geo.airports import Atlas

# No two points lie within this share of the range, so that no leg's legality is a close call.
CLEARANCE = 0.003
WIDEST_DETOUR = 1.45


def corridor(atlas: Atlas, start: int, goal: int) -> list[int]:
    """The other places by way of which the journey is at most `WIDEST_DETOUR` times as long."""
    out, back = atlas.km_from(start), atlas.km_from(goal)
    near: list[int] = np.flatnonzero(out + back <= WIDEST_DETOUR * out[goal]).tolist()
    return [each for each in near if each != start and each != goal]


def least_range(km: Sequence[Sequence[float]], start: int, goal: int) -> float:
    """The longest leg of the route whose longest leg is shortest, by Prim's algorithm."""
    gaps = {index: each for index, each in enumerate(km[start]) if index != start}
    longest = 0.0
    while goal in gaps:
        nearest = min(gaps, key=gaps.__getitem__)
        longest = max(longest, gaps.pop(nearest))
        gaps = {index: min(gap, km[nearest][index]) for index, gap in gaps.items()}
    return longest


def flight_spec(rng: Random, atlas: Atlas, start: int, goal: int, stops: list[int]) -> Any:
    """The points in a random order, with a range a little over the least that reaches the goal."""
    chosen = [start, goal, *stops]
    rng.shuffle(chosen)
    start, goal, km = chosen.index(start), chosen.index(goal), atlas.km_among(chosen)
    wanted = least_range(km.tolist(), start, goal) * (1.02 + 0.3 * rng.random())
    decimals = 2 - math.floor(math.log10(wanted))
    limit = round(wanted, decimals)
    while (abs(km - limit) <= CLEARANCE * limit).any():
        limit = round(limit + 10**-decimals, decimals)
    points = [list(atlas.places[index]) for index in chosen]
    return {"points": points, "start": start, "goal": goal, "range_km": whole(limit)}
