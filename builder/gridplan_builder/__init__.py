"""Making and drawing gridplan tasks."""

from gridplan_builder._tasks import Drawing, draw, make_task

__all__ = ["Drawing", "draw", "make_task"]
