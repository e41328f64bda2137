"""Scenes, and their rendering as SVG, as pixels or for a terminal. Nothing here knows a kind."""

from gridplan_builder._drawing.raster import MAX_SIDE, most_cells, to_image
from gridplan_builder._drawing.scene import (
    FAILURE,
    FREE_FILL,
    GOAL,
    INK,
    OPTIMAL,
    PLACE,
    PLAN,
    START,
    WALL_FILL,
    Area,
    Label,
    Line,
    Marker,
    Point,
    Scene,
    Shape,
    Square,
    blend,
)
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._drawing.terminal import to_terminal

__all__ = [
    "FAILURE",
    "FREE_FILL",
    "GOAL",
    "INK",
    "MAX_SIDE",
    "OPTIMAL",
    "PLACE",
    "PLAN",
    "START",
    "WALL_FILL",
    "Area",
    "Label",
    "Line",
    "Marker",
    "Point",
    "Scene",
    "Shape",
    "Square",
    "blend",
    "most_cells",
    "to_image",
    "to_svg",
    "to_terminal",
]
