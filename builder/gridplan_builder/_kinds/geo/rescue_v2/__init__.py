"""`rescue-v2`: its solver, and the ladder's sampler. `rescue` prompts and draws it."""

from .maker import MAKER as MAKER
