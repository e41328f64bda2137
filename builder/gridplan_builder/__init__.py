"""Making, drawing, presenting and streaming gridplan tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

from gridplan_builder._tasks import Drawing, draw, make_task, present

__all__ = ["Curriculum", "Drawing", "draw", "make_task", "present", "stream"]

if TYPE_CHECKING:
    from gridplan_builder._generate import Curriculum, stream
else:

    def __getattr__(name: str) -> object:
        """These two need every kind's sampler, which a report or a drawing need not wait for."""
        if name not in __all__:
            raise AttributeError(f"module 'gridplan_builder' has no attribute {name!r}")
        return getattr(import_module("gridplan_builder._generate"), name)
