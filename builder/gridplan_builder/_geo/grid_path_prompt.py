"""The prompt of `grid-path-v1`."""

import math

from gridplan._kinds.geo.grid_path import Crossing
from gridplan._kinds.geo.surface import (
    ASCENT_PACE,
    DESCENT_PACE,
    FLAT_PACE,
    STEEP_DESCENT,
    Elevation,
    Terrain,
)
from gridplan_builder._geo import grid_text as text


def prompt(crossing: Crossing) -> str:
    grid, terrain, elevation = crossing.grid, crossing.terrain, crossing.elevation
    parts = [text.opening("the cheapest path", grid, crossing.start, crossing.goal)]
    if elevation:
        parts.append(text.layer("Height of each cell in metres", grid, elevation.metres))
    if terrain:
        parts.append(text.layer("Terrain cost of each cell", grid, terrain.cost))
    if not (terrain or elevation):
        marks = {crossing.goal: "G", crossing.start: "S"}
        legend = "The map (. is a free cell, # a wall, S the start and G the goal):\n"
        parts.append(legend + text.grid_table(grid, marks))
    parts.append(text.move_rules(grid))
    what = "base cost" if terrain else "cost"
    if elevation:
        parts.append(relief_rules(elevation, grid.neighbours, what))
    elif grid.neighbours == 8:
        parts.append(
            f"A move's {what} is its length: 1 for a straight move and sqrt(2) = 1.41421356... "
            "for a diagonal one."
        )
    else:
        parts.append(f"Each move's {what} is 1.")
    if terrain:
        parts.append(land_cover_rules(terrain))
    parts.append(
        "A path's cost is the sum of its moves' costs. Any cheapest path is accepted. "
        f"{text.ROUNDING} There may be no path at all."
    )
    parts.append(
        text.closing(
            '{"path": [[row, column], [row, column], ...], "cost": number}',
            f'{text.PATH_FIELD} "cost" is its cost, to two decimals or more if it is not whole. '
            'If there is no path, answer {"path": null}.',
        )
    )
    return "\n\n".join(parts)


def slope_limits(elevation: Elevation) -> list[str]:
    limits = ("uphill", elevation.max_slope_up), ("downhill", elevation.max_slope_down)
    return [f"slope at most {limit} {way}" for way, limit in limits if limit < math.inf]


def relief_rules(elevation: Elevation, neighbours: int, what: str) -> str:
    east, south = elevation.east_west, elevation.north_south
    lengths = f"{east} m left or right and {south} m up or down the table"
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
