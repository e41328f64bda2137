"""Making gridplan tasks."""

from gridplan_builder._rows import make_task

__all__ = ["make_task"]
