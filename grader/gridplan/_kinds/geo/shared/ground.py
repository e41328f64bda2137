"""The terrain model: a grid with land cover and relief, and what a move on it costs.

The formulas never branch on a cell's value, so the solvers can apply them to whole arrays.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.prose import Topic
from gridplan._grading.rules import Illegal
from . import rubric
from .grid import Grid, Matrix, named, parse_grid, parse_matrix, step_length, walk

Values = Any
"""A number, or an array of numbers."""

# The defaults of GRASS r.walk, in seconds per metre.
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
    """By terrain cost, the name of the land cover."""
    penalties: Mapping[float, float]
    """By terrain cost, the penalty for crossing into it. Zero penalties are left out."""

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

    def run_and_rise(self, here: Cell, there: Cell) -> tuple[float, float]:
        rise = self.metres[there[0]][there[1]] - self.metres[here[0]][here[1]]
        return self.run(there[0] - here[0], there[1] - here[1]), rise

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
    metres = parse_matrix(grid, spec["metres"], "spec.elevation.metres")
    optional = "climb_cost", "descent_cost", "max_slope_up", "max_slope_down"
    given = {name: spec[name] for name in optional if name in spec}
    return Elevation(metres, spec["cell_size"][0], spec["cell_size"][1], spec["model"], **given)


@dataclass(frozen=True, slots=True, eq=False)
class Ground:
    grid: Grid
    terrain: Terrain | None = None
    elevation: Elevation | None = None

    def cost(self, here: Cell, there: Cell) -> float | None:
        """What a step between neighbours costs; `None` if it is too steep."""
        if elevation := self.elevation:
            run, rise = elevation.run_and_rise(here, there)
            if elevation.too_steep(run, rise):
                return None
            cost: float = elevation.effort(run, rise)
        else:
            cost = step_length(here, there)
        if terrain := self.terrain:
            left, entered = terrain.cost[here[0]][here[1]], terrain.cost[there[0]][there[1]]
            cost = terrain.charged(cost, left, entered, terrain.penalties.get(entered, 0))
        return cost

    def travel(self, start: Cell, path: Sequence[Cell]) -> Iterator[tuple[int, Cell, float]]:
        """Each move's number, end and cost. Raises `Illegal` on reaching a bad one."""
        for move, here, there in walk(self.grid, start, path):
            if (cost := self.cost(here, there)) is None:
                raise Illegal(f"move {move} {self.slope_error(here, there)}", move)
            yield move, there, cost

    def path_cost(self, start: Cell, path: Sequence[Cell]) -> float:
        """The sum of the moves' costs. Raises `Illegal` at the first move that breaks a rule."""
        total = 0.0
        # The built-in `sum` rounds floats differently from Python 3.12 on.
        for _, _, cost in self.travel(start, path):
            total += cost
        return total

    def slope_error(self, here: Cell, there: Cell) -> str:
        """For a step that is too steep, the words that follow "move 3"."""
        assert self.elevation
        run, rise = self.elevation.run_and_rise(here, there)
        limit = self.elevation.max_slope_up if rise > 0 else self.elevation.max_slope_down
        way = "climbs" if rise > 0 else "descends"
        slope = f"{abs(rise) / run:.6g}"
        return f"{way} to {named(there)} at a slope of {slope}, too steep; the limit is {limit}"

    def concepts(self) -> tuple[Topic, ...]:
        """What an explanation of a route across this ground would mention."""
        return (
            *([rubric.DIAGONALS] if self.grid.neighbours == 8 else []),
            *([rubric.LAND_COVER] if self.terrain else []),
            *([rubric.SLOPE] if self.elevation else []),
        )


def parse_ground(spec: Any) -> Ground:
    grid = parse_grid(spec["grid"], spec["neighbours"])
    return Ground(
        grid,
        parse_terrain(grid, spec["terrain"]) if "terrain" in spec else None,
        parse_elevation(grid, spec["elevation"]) if "elevation" in spec else None,
    )
