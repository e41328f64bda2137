"""`carcassonne-base-v1`: its maker and its samplers."""

from gridplan_builder._kinds.carcassonne.base.baselines import (
    most_neighbours,
    own_score,
    points_now,
    richest_claim,
)
from gridplan_builder._kinds.carcassonne.base.canonical import with_any_hand
from gridplan_builder._kinds.carcassonne.base.maker import MAKER
from gridplan_builder._kinds.carcassonne.base.prompt import BASE_ANSWER, position_text
from gridplan_builder._kinds.carcassonne.base.sampler import ENDGAME_STRATA, LOOKAHEAD_STRATA
from gridplan_builder._kinds.carcassonne.base.selfplay import play_randomly, spec_of
from gridplan_builder._kinds.carcassonne.base.solver import Move, best_of, one_turn, solution
from gridplan_builder._kinds.carcassonne.base.working import working

__all__ = [
    "BASE_ANSWER",
    "ENDGAME_STRATA",
    "LOOKAHEAD_STRATA",
    "MAKER",
    "Move",
    "best_of",
    "most_neighbours",
    "one_turn",
    "own_score",
    "play_randomly",
    "points_now",
    "position_text",
    "richest_claim",
    "solution",
    "spec_of",
    "with_any_hand",
    "working",
]
