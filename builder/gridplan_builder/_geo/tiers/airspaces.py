"""Random `drone-v1` problems over given ground."""

from collections.abc import Sequence
from random import Random

from gridplan._answers import Cell
from gridplan._kinds.geo.grid import FREE, Grid
from gridplan_builder._geo.landscape import between, facing_cells, side_by_side
from gridplan_builder._geo.tiers.crossings import Spec

ENDS_TRIED = 12
LEAST_GAP = 15


def flight_spec(
    rng: Random, ground: Sequence[Sequence[int]], layers: int, zones: int
) -> Spec | None:
    """Ends in the lowest layer, and ground between them that only the top layer clears."""
    size, clearance = len(ground), rng.choice((20, 25, 30, 40, 50))
    grid = Grid((FREE * size,) * size)

    def floor(ends: tuple[Cell, Cell]) -> int:
        return max(ground[row][column] for row, column in ends)

    def ridge(ends: tuple[Cell, Cell]) -> int:
        return max(ground[row][column] for row, column in between(*ends)) - floor(ends)

    drawn = [pair for _ in range(ENDS_TRIED) if (pair := facing_cells(rng, grid))]
    ends = max(drawn, key=ridge)
    lowest = (floor(ends) + clearance + 4) // 5 * 5
    gap = ((floor(ends) + ridge(ends) + clearance - lowest) // (5 * (layers - 1)) + 1) * 5
    boxes = [box for _ in range(zones) if (box := _zone(rng, size, layers, *ends))]
    if not boxes or gap < LEAST_GAP:
        return None
    # The lowest layer is dear and the cheapest may be any other, so no one height is safe.
    costs = [rng.randint(7, 10), *rng.sample(range(1, 7), layers - 1)]
    return {
        "ground": ground,
        "layers": [
            {"altitude": lowest + gap * index, "move_cost": cost}
            for index, cost in enumerate(costs)
        ],
        "clearance": clearance,
        "climb_cost": rng.randint(2, 6),
        "descent_cost": rng.randint(1, 3),
        "no_fly": boxes,
        "start": [*ends[0], 0],
        "goal": [*ends[1], 0],
    }


def _zone(rng: Random, size: int, layers: int, start: Cell, goal: Cell) -> Spec | None:
    """A box across the line between the ends, unless it would hold one of them."""
    along = rng.uniform(0.25, 0.75)
    reach = (size // 3, 0) if side_by_side(start, goal) else (0, size // 3)
    low, high = [], []
    for first, last, most in zip(start, goal, reach, strict=True):
        middle = int(first + along * (last - first) + 0.5)
        low.append(max(0, middle - rng.randint(min(most, 1), most)))
        high.append(min(size - 1, middle + rng.randint(min(most, 1), max(most, 1))))
    floor, ceiling = rng.choice((0, 1)), layers - rng.choice((1, 2))
    for row, column in (start, goal):
        if low[0] <= row <= high[0] and low[1] <= column <= high[1]:
            return None
    return {"from": [*low, floor], "to": [*high, ceiling]}
