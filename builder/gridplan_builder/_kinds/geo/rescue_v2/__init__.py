"""`rescue-v2`: its solver, and the ladder's sampler. `rescue` prompts and draws it."""

from gridplan_builder._kinds.geo.rescue_v2.maker import MAKER as MAKER
