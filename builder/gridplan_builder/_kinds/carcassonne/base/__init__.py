"""`carcassonne-base-v1`: its maker and its samplers."""

from gridplan_builder._kinds.carcassonne.base.maker import MAKER
from gridplan_builder._kinds.carcassonne.base.sampler import ENDGAME_STRATA, LOOKAHEAD_STRATA

__all__ = ["ENDGAME_STRATA", "LOOKAHEAD_STRATA", "MAKER"]
