"""The tiers of `carcassonne`, from the strata of its kinds."""

from . import edges
from .base.sampler import ENDGAME_STRATA, LOOKAHEAD_STRATA

CARCASSONNE_TIERS = {
    "edges": edges.STRATA,
    "endgame": ENDGAME_STRATA,
    "lookahead": LOOKAHEAD_STRATA,
}
