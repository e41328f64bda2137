"""`rescue-v2`: its solver, and the ladder's sampler. `rescue` prompts and draws it."""

from gridplan_builder._kinds.geo.rescue_v2.ladder import rescue_level
from gridplan_builder._kinds.geo.rescue_v2.maker import MAKER

__all__ = ["MAKER", "rescue_level"]
