"""`fog-route-v1`: its maker, and the sampler of the tier `fog`."""

from gridplan_builder._kinds.fog.maker import MAKER as MAKER
