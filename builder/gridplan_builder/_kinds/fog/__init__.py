"""`fog-route-v1`: its maker, and the sampler of the tier `fog`."""

from gridplan_builder._kinds.fog.levels import fog_level
from gridplan_builder._kinds.fog.maker import MAKER

__all__ = ["MAKER", "fog_level"]
