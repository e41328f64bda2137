"""`carcassonne-base-v2`: its solver, and the ladder's sampler. `base` prompts and draws it."""

from gridplan_builder._kinds.carcassonne.base_v2.ladder import carcassonne_level
from gridplan_builder._kinds.carcassonne.base_v2.maker import MAKER

__all__ = ["MAKER", "carcassonne_level"]
