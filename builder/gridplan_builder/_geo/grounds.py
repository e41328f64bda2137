"""A `Ground` in prompts, canonical forms and pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridplan._kinds.geo.ground import Ground
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo.grid_path_prompt import land_cover_rules, relief_rules, slope_limits
from gridplan_builder._geo.grid_picture import squares
from gridplan_builder._geo.lattice import free_mask
from gridplan_builder._geo.raster_form import raster_form
from gridplan_builder._pictures.scene import Label, Marker, Scene

MOST_LABELLED_CELLS = 1024


def description(ground: Ground) -> list[str]:
    """A prompt's paragraphs on the map, the legal moves and what each costs."""
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    parts = [f"The grid has {grid.height} rows and {grid.width} columns. {text.CELLS}"]
    if elevation:
        parts.append(text.layer("Height of each cell in metres", grid, elevation.metres))
    if terrain:
        parts.append(text.layer("Terrain cost of each cell", grid, terrain.cost))
    if not (terrain or elevation):
        parts.append(f"The map (. is a free cell and # a wall):\n{text.grid_table(grid)}")
    what = "base cost" if terrain else "cost"
    if elevation:
        base = relief_rules(elevation, grid.neighbours, what)
    else:
        diagonal = " if it is straight and sqrt(2) = 1.41421356... if it is diagonal"
        base = f"A move's {what} is 1{diagonal if grid.neighbours == 8 else ''}."
    rules = [text.move_rules(grid), base, *([land_cover_rules(terrain)] if terrain else [])]
    return [*parts, "\n".join(rules)]


def ground_form(ground: Ground, rules: object, marks: Sequence[Sequence[Any]]) -> str:
    """A canonical form. Each mark is a row, a column and numbers that say what stands there."""
    terrain, elevation, free = ground.terrain, ground.elevation, free_mask(ground.grid)
    settings: list[object] = [rules, ground.grid.neighbours, terrain and terrain.charge]
    tables: list[object] = [terrain.cost] if terrain else []
    cell_size = 1.0, 1.0
    if elevation:
        metres = np.array(elevation.metres, float)
        tables.append((metres - metres[free].min()).round(6))
        settings += elevation.model, elevation.climb_cost, slope_limits(elevation)
        cell_size = elevation.east_west, elevation.north_south
    return raster_form(settings, free, tables, marks, True, cell_size)


def ground_scene(ground: Ground, markers: Sequence[Marker], notes: Sequence[str]) -> Scene:
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    legend, labels = [f"{grid.neighbours} neighbours"], []
    if elevation:
        legend += "numbers: height in metres", *slope_limits(elevation)
    if terrain:
        legend.append(f"{'small ' if elevation else ''}numbers: terrain cost ({terrain.charge})")
    if terrain and elevation and grid.height * grid.width <= MOST_LABELLED_CELLS:
        labels = [
            Label((row + 0.33, column), f"{terrain.cost[row][column]:.4g}", 0.2)
            for row, column in grid.free_cells()
        ]
    values = elevation.metres if elevation else terrain.cost if terrain else None
    return Scene(squares(grid, values), labels, markers=markers, notes=["; ".join(legend), *notes])
