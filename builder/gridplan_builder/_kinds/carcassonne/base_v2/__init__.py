"""`carcassonne-base-v2`: its solver, and the ladder's sampler. `base` prompts and draws it."""

from .maker import MAKER as MAKER
