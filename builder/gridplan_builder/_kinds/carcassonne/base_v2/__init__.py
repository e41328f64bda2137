"""`carcassonne-base-v2`: its solver, and the ladder's sampler. `base` prompts and draws it."""

from gridplan_builder._kinds.carcassonne.base_v2.maker import MAKER as MAKER
