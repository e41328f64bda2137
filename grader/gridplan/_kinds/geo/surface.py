"""What land cover and relief make a move cost.

The formulas never branch on a cell's value, so the solver can apply them to whole arrays.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gridplan._errors import TaskError
from gridplan._kinds.geo.grid import Grid, Matrix, parse_matrix

Values = Any
"""A number, or an array of numbers."""

# The defaults of GRASS r.walk, in seconds a metre.
FLAT_PACE = 0.72
ASCENT_PACE = 6
DESCENT_PACE = 1.9998
STEEP_DESCENT = -0.2125
# A slope that equals a threshold on paper must not cross it by the rounding of a subtraction.
SLOPE_SLACK = 1e-12


@dataclass(frozen=True, slots=True)
class Terrain:
    cost: Matrix
    charge: str
    names: Mapping[float, str]
    """The land cover of the cells that have a cost."""
    penalties: Mapping[float, float]
    """What crossing into the cells of a cost adds, where that is more than nothing."""

    def charged(self, base: Values, left: Values, entered: Values, penalty: Values) -> Values:
        rate = entered if self.charge == "entered" else (left + entered) / 2
        return base * rate + penalty * (left != entered)


@dataclass(frozen=True, slots=True)
class Elevation:
    metres: Matrix
    east_west: float
    north_south: float
    model: str
    climb_cost: float = 0
    descent_cost: float = 0
    max_slope_up: float = math.inf
    max_slope_down: float = math.inf

    def run(self, down: int, right: int) -> float:
        """The horizontal length of a move, in metres."""
        south, east = down * self.north_south, right * self.east_west
        return math.sqrt(south * south + east * east)

    def too_steep(self, run: float, rise: Values) -> Values:
        slope = rise / run
        up, down = self.max_slope_up + SLOPE_SLACK, self.max_slope_down + SLOPE_SLACK
        return (slope > up) | (-slope > down)

    def effort(self, run: float, rise: Values) -> Values:
        up, down = (abs(rise) + rise) / 2, (abs(rise) - rise) / 2
        if self.model == "climb":
            return run + self.climb_cost * up + self.descent_cost * down
        # A steep descent costs the time that a gentle one saves.
        sign = 2 * (rise / run < STEEP_DESCENT - SLOPE_SLACK) - 1
        return FLAT_PACE * run + ASCENT_PACE * up + sign * DESCENT_PACE * down


def parse_terrain(grid: Grid, spec: Any) -> Terrain:
    names, penalties = {}, {}
    for index, cover in enumerate(spec.get("covers", ())):
        if cover["cost"] in names:
            raise TaskError(
                f"spec.terrain.covers[{index}].cost is {cover['cost']}, as an earlier cover's is; "
                "a cell's cost tells its cover, so each cover needs its own"
            )
        names[cover["cost"]] = cover["name"]
        if cover.get("penalty"):
            penalties[cover["cost"]] = cover["penalty"]
    cost = parse_matrix(grid, spec["cost"], "spec.terrain.cost")
    return Terrain(cost, spec["charge"], names, penalties)


def parse_elevation(grid: Grid, spec: Any) -> Elevation:
    if spec["model"] == "climb" and "climb_cost" not in spec:
        raise TaskError("spec.elevation lacks 'climb_cost', which the model 'climb' needs")
    for name in ("climb_cost", "descent_cost"):
        if spec["model"] == "hiking" and name in spec:
            raise TaskError(
                f"spec.elevation.{name} belongs to the model 'climb'; remove it or change the model"
            )
    return Elevation(
        parse_matrix(grid, spec["metres"], "spec.elevation.metres"),
        spec["cell_size"][0],
        spec["cell_size"][1],
        spec["model"],
        spec.get("climb_cost", 0),
        spec.get("descent_cost", 0),
        spec.get("max_slope_up", math.inf),
        spec.get("max_slope_down", math.inf),
    )
