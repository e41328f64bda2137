"""Canonical forms of problems on a grid. They decide splits, so they never change."""

import math
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan._grading.json_text import dumps
from gridplan._kinds.geo.shared.ground import Ground
from gridplan_builder._tasks.symmetry import SYMMETRIES, Symmetry
from .grid_search import free_mask

# These read like a prompt, but they are hashed: other words would move tasks between splits.
_SLOPE_FORMS = ("slope at most {} uphill", "slope at most {} downhill")


def raster_form(
    rules: object,
    free: NDArray[np.bool_],
    tables: Sequence[Any],
    ends: Sequence[Sequence[int]],
    reversible: bool,
    cell_size: tuple[float, float] = (1, 1),
) -> str:
    """The same text under rotation, reflection and a border of walls, whatever lies under walls.

    `rules` is a JSON value with all else that matters. An end may have a third part, its layer.
    """
    rows, columns = np.flatnonzero(free.any(1)).tolist(), np.flatnonzero(free.any(0)).tolist()
    box = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    # Adding zero turns -0.0, which has other bytes, into 0.0.
    layers = [free[box], *((np.where(free, each, 0)[box] + 0.0).astype("<f8") for each in tables)]
    height, width = layers[0].shape
    moved = [((end[0] - rows[0], end[1] - columns[0]), tuple(end[2:])) for end in ends]

    def heading(symmetry: Symmetry) -> tuple[object, ...]:
        places = [symmetry.cell(cell, height, width) + layer for cell, layer in moved]
        turn = -1 if symmetry.transpose else 1
        return (height, width)[::turn], cell_size[::turn], sorted(places) if reversible else places

    def digest(symmetry: Symmetry) -> str:
        down, across = (-1 if flip else 1 for flip in symmetry[:2])
        turned = (each[::down, ::across] for each in layers)
        data = b"".join((each.T if symmetry.transpose else each).tobytes() for each in turned)
        return sha256(data).hexdigest()

    # The ends rule out most symmetries, so a large map is rarely transformed eight times.
    headings = [heading(symmetry) for symmetry in SYMMETRIES]
    first = min(headings)
    tied = (symmetry for symmetry, each in zip(SYMMETRIES, headings, strict=True) if each == first)
    return dumps([rules, first, min(map(digest, tied))])


def ground_form(ground: Ground, rules: object, marks: Sequence[Sequence[Any]]) -> str:
    """A canonical form. Each mark is a row, a column and numbers that say what stands there."""
    terrain, elevation, free = ground.terrain, ground.elevation, free_mask(ground.grid)
    settings: list[object] = [rules, ground.grid.neighbours, terrain and terrain.charge]
    tables: list[object] = [terrain.cost] if terrain else []
    cell_size = 1.0, 1.0
    if elevation:
        metres = np.array(elevation.metres, float)
        tables.append((metres - metres[free].min()).round(6))
        limits = zip(_SLOPE_FORMS, (elevation.max_slope_up, elevation.max_slope_down), strict=True)
        slopes = [form.format(limit) for form, limit in limits if limit < math.inf]
        settings += elevation.model, elevation.climb_cost, slopes
        cell_size = elevation.east_west, elevation.north_south
    return raster_form(settings, free, tables, marks, True, cell_size)
