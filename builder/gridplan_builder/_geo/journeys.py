"""What the makers of `tradeoff-v1` and `pareto-v1` share: sums of criteria, words and scenes."""

from collections.abc import Mapping, Sequence

import numpy as np

from gridplan._answers import Cell
from gridplan._errors import TaskError
from gridplan._kinds.geo.criteria import DISTANCE, Journey
from gridplan._kinds.geo.grid import STRAIGHT
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo.grid_picture import end_markers, squares
from gridplan_builder._geo.lattice import Costs, Lattice, ahead, free_mask
from gridplan_builder._geo.raster_form import raster_form
from gridplan_builder._pictures.scene import Scene

SHADE = "#dba39a"


def move_costs(journey: Journey, weights: Mapping[str, float], backwards: bool = False) -> Costs:
    """Each move's weighted sum. Backwards, a move pays for the cell that it leaves."""
    free = free_mask(journey.grid)
    price = np.zeros(free.shape)
    for name, weight in weights.items():
        price += weight if name == DISTANCE else weight * np.array(journey.tables[name], float)
    moves = zip(STRAIGHT, ahead(free, STRAIGHT), ahead(price, STRAIGHT), strict=True)
    return {
        offset: np.where(free & beyond, price if backwards else entered, np.inf)
        for offset, beyond, entered in moves
    }


def best_path(journey: Journey, costs: Costs) -> list[Cell] | None:
    return Lattice(costs).path(journey.start, journey.goal)


def walled_off() -> TaskError:
    return TaskError("spec.grid has no path from the start to the goal; remove a wall between them")


def canonical(journey: Journey, names: Sequence[str], rules: object) -> str:
    """Not reversible, as a path pays for its goal and not for its start."""
    tables = [journey.tables[name] for name in names]
    ends = journey.start, journey.goal
    return raster_form([names, rules], free_mask(journey.grid), tables, ends, False)


def description(journey: Journey, wanted: str, names: Sequence[str]) -> list[str]:
    """A prompt's paragraphs on the grid, the tables called `names` and the moves."""
    grid = journey.grid
    tables = [
        text.layer(f"{name.title()} of each cell", grid, journey.tables[name]) for name in names
    ]
    totals = " ".join(
        f"A path's {name} is the sum of the {name} of the cells that it enters." for name in names
    )
    return [
        text.opening(wanted, grid, journey.start, journey.goal),
        *(tables or [f"The map (. is a free cell and # a wall):\n{text.grid_table(grid)}"]),
        text.move_rules(grid),
        *([f"{totals} The goal counts; the start does not."] if names else []),
    ]


def scene(journey: Journey, names: Sequence[str], notes: Sequence[str]) -> Scene:
    """Cells labelled with all their values and shaded by the first table of `names`."""
    tables = [journey.tables[name] for name in names]
    cells = squares(journey.grid, tables[0] if tables else None, SHADE)
    for row, column in journey.grid.free_cells() if tables else ():
        values = [str(table[row][column]) for table in tables]
        glyph = "".join(values) if all(len(each) == 1 for each in values) else None
        square = cells[row][column]
        cells[row][column] = square._replace(glyph=glyph or square.glyph, text="/".join(values))
    legend = [f"in each cell: {', '.join(names)}; shaded by {names[0]}"] if names else []
    return Scene(cells, markers=end_markers(journey.start, journey.goal), notes=[*legend, *notes])
