"""Scenes, and their rendering as SVG or for a terminal. Nothing here knows a kind."""

from gridplan_builder._drawing.scene import (
    FAILURE,
    FREE_FILL,
    GOAL,
    INK,
    OPTIMAL,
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
    "OPTIMAL",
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
    "to_svg",
    "to_terminal",
]
