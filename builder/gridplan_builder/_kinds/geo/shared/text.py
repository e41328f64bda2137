"""The recurring sentences of geospatial prompts: the ground, its moves and the answer's form."""

import math

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell
from gridplan._kinds.geo.shared.grid import Grid
from gridplan._kinds.geo.shared.ground import (
    ASCENT_PACE,
    DESCENT_PACE,
    FLAT_PACE,
    STEEP_DESCENT,
    Elevation,
    Ground,
    Terrain,
)
from gridplan_builder._kinds.geo.shared.map_views import Layers, cell_text, cells_text, map_text

TERRAIN_COST = "Terrain cost of each cell"
ROUNDING = "A total within 0.000001 of the best counts as the best."
PATH_FIELD = '"path" lists every cell in order, from the start to the goal, both included.'


def opening(wanted: str, grid: Grid, start: Cell, goal: Cell, view: str) -> str:
    return (
        f"Find {wanted} from the start {cell_text(start)} to the goal {cell_text(goal)} on a grid "
        f"of {grid.height} rows and {grid.width} columns. {cells_text(view)}"
    )


def move_rules(grid: Grid) -> str:
    """Which moves are legal. What they cost is the kind's to say."""
    if grid.neighbours == 4:
        return (
            "A move goes one cell up, down, left or right, never diagonally. "
            "It may not enter a wall or leave the grid."
        )
    return (
        "A move goes to one of the 8 neighbouring cells, straight or diagonally. It may not enter "
        "a wall or leave the grid, and it may not cut a corner: a diagonal move is allowed only "
        "if neither of the two cells that it passes between is a wall."
    )


def closing_text(form: str, notes: str = "") -> str:
    """A prompt's last words. `form` shows the JSON object, and `notes` explains its fields."""
    return (
        "Explain your method and reasoning briefly. Then give your answer as one JSON object "
        f"between <answer> and </answer>, in this form:\n{form}\n{notes}"
    ).rstrip()


def slope_limits(elevation: Elevation) -> list[str]:
    limits = ("uphill", elevation.max_slope_up), ("downhill", elevation.max_slope_down)
    return [f"slope at most {limit} {way}" for way, limit in limits if limit < math.inf]


def relief_rules(elevation: Elevation, neighbours: int, what: str, view: str) -> str:
    east, south = elevation.east_west, elevation.north_south
    sheet = "table" if view == TEXT else "grid"
    lengths = f"{east} m left or right and {south} m up or down the {sheet}"
    if neighbours == 8:
        diagonal = f"sqrt({east}^2 + {south}^2) m (about {elevation.run(1, 1):.9g}) diagonally"
        lengths = f"{lengths.replace(' and ', ', ')}, and {diagonal}"
    lines = [
        f"A move's horizontal length L is {lengths}. Its rise h is the height of the cell "
        "entered minus the height of the cell left, so h is negative downhill."
    ]
    if elevation.model == "hiking":
        flat = f"{FLAT_PACE} * L"
        lines += (
            f"Its {what} is the hiking time in seconds:",
            f"- level or uphill (h >= 0): {flat} + {ASCENT_PACE} * h",
            f"- gently downhill (h < 0 and |h| / L <= {-STEEP_DESCENT}): "
            f"{flat} - {DESCENT_PACE} * |h|",
            f"- steeply downhill (h < 0 and |h| / L > {-STEEP_DESCENT}): "
            f"{flat} + {DESCENT_PACE} * |h|",
        )
    else:
        downhill = f"L + {elevation.descent_cost} * |h|" if elevation.descent_cost else "just L"
        lines.append(
            f"Its {what} is L + {elevation.climb_cost} * h if h >= 0, and {downhill} if h < 0."
        )
    if limits := slope_limits(elevation):
        unlimited = " There is no limit the other way." if len(limits) == 1 else ""
        lines.append(
            f"A move's slope is |h| / L. A move is allowed only with {' and '.join(limits)}."
            + unlimited
        )
    return "\n".join(lines)


def land_cover_rules(terrain: Terrain) -> str:
    rate = (
        "the terrain cost of the cell entered, so the start cell itself is not paid for"
        if terrain.charge == "entered"
        else "the mean of the terrain costs of the cell left and the cell entered"
    )
    lines = [f"A move's cost is its base cost times {rate}."]
    if terrain.names:
        covers = ", ".join(f"{cost} is {name}" for cost, name in sorted(terrain.names.items()))
        lines.append(f"A cell's terrain cost tells its land cover: {covers}.")
    if terrain.penalties:
        extras = ", ".join(
            f"{extra} for {terrain.names[cost]} (terrain cost {cost})"
            for cost, extra in sorted(terrain.penalties.items())
        )
        lines.append(
            f"Some covers have a penalty: {extras}. A move into such a cover from a cell with a "
            "different terrain cost also pays its penalty, added after multiplying. "
            "A move within one cover pays no penalty."
        )
    return " ".join(lines)


def ground_layers(ground: Ground) -> Layers:
    """The heights and the terrain costs, where there are any."""
    layers = {}
    if ground.elevation:
        layers["Height of each cell in metres"] = ground.elevation.metres
    if ground.terrain:
        layers[TERRAIN_COST] = ground.terrain.cost
    return layers


def ground_text(ground: Ground, view: str) -> list[str]:
    """A prompt's paragraphs on the map, the legal moves and what each costs."""
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    parts = [f"The grid has {grid.height} rows and {grid.width} columns. {cells_text(view)}"]
    parts += map_text(grid, ground_layers(ground), view)
    what = "base cost" if terrain else "cost"
    if elevation:
        base = relief_rules(elevation, grid.neighbours, what, view)
    else:
        diagonal = " if it is straight and sqrt(2) = 1.41421356... if it is diagonal"
        base = f"A move's {what} is 1{diagonal if grid.neighbours == 8 else ''}."
    rules = [move_rules(grid), base, *([land_cover_rules(terrain)] if terrain else [])]
    return [*parts, "\n".join(rules)]
