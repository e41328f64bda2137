"""A grid with its land cover and relief, one move at a time, for kinds that keep a clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gridplan._answers import Cell
from gridplan._explanation import Topic
from gridplan._kinds.geo import topics
from gridplan._kinds.geo.grid import Grid, named, parse_grid, step_length, walk
from gridplan._kinds.geo.outcome import Illegal
from gridplan._kinds.geo.surface import Elevation, Terrain, parse_elevation, parse_terrain


@dataclass(frozen=True, slots=True, eq=False)
class Ground:
    grid: Grid
    terrain: Terrain | None = None
    elevation: Elevation | None = None

    def cost(self, here: Cell, there: Cell) -> float | None:
        """What a step between neighbours costs, as in `grid-path-v1`; `None` if it is too steep."""
        (row, column), (to_row, to_column) = here, there
        if elevation := self.elevation:
            run = elevation.run(to_row - row, to_column - column)
            rise = elevation.metres[to_row][to_column] - elevation.metres[row][column]
            if elevation.too_steep(run, rise):
                return None
            cost: float = elevation.effort(run, rise)
        else:
            cost = step_length(here, there)
        if terrain := self.terrain:
            cost = terrain.charged(
                cost, terrain.cost[row][column], terrain.cost[to_row][to_column], 0
            )
        return cost

    def travel(self, start: Cell, path: Sequence[Cell]) -> Iterator[tuple[int, Cell, float]]:
        """Each move's number, end and cost. Raises `Illegal` on reaching a bad one."""
        for move, here, there in walk(self.grid, start, path):
            if (cost := self.cost(here, there)) is None:
                raise Illegal(f"move {move}, to {named(there)}, is too steep", move)
            yield move, there, cost

    def concepts(self) -> tuple[Topic, ...]:
        """What an explanation of a route across this ground would mention."""
        return (
            *([topics.DIAGONALS] if self.grid.neighbours == 8 else []),
            *([topics.LAND_COVER] if self.terrain else []),
            *([topics.SLOPE] if self.elevation else []),
        )


def parse_ground(spec: Any) -> Ground:
    grid = parse_grid(spec["grid"], spec["neighbours"])
    return Ground(
        grid,
        parse_terrain(grid, spec["terrain"]) if "terrain" in spec else None,
        parse_elevation(grid, spec["elevation"]) if "elevation" in spec else None,
    )
