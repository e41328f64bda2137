"""Making and drawing gridplan tasks."""

from gridplan_builder._pictures.drawing import Drawing, draw
from gridplan_builder._rows import make_task

__all__ = ["Drawing", "draw", "make_task"]
