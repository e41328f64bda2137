"""Making, drawing, presenting and streaming gridplan tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

from gridplan_builder._tasks.rows import make_task
from gridplan_builder._tasks.views import Drawing, draw, present

__all__ = ["Curriculum", "Drawing", "draw", "make_task", "present", "stream"]

if TYPE_CHECKING:
    from gridplan_builder._generate.curriculum import Curriculum
    from gridplan_builder._generate.streaming import stream
else:

    def __getattr__(name: str) -> object:
        """These two need every kind's sampler, which a report or a drawing need not wait for."""
        if name not in __all__:
            raise AttributeError(f"module 'gridplan_builder' has no attribute {name!r}")
        module = "curriculum" if name == "Curriculum" else "streaming"
        return getattr(import_module(f"gridplan_builder._generate.{module}"), name)
