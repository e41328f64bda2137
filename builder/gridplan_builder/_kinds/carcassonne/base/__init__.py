"""`carcassonne-base-v1`: its maker and its samplers."""

from gridplan_builder._kinds.carcassonne.base.baselines import (
    most_neighbours,
    own_score,
    points_now,
    richest_claim,
)
from gridplan_builder._kinds.carcassonne.base.canonical import MIRROR_IMAGES, with_any_hand
from gridplan_builder._kinds.carcassonne.base.maker import MAKER
from gridplan_builder._kinds.carcassonne.base.picture import board_faces, position_views
from gridplan_builder._kinds.carcassonne.base.prompt import (
    BASE_ANSWER,
    BASE_RULES,
    DRAWN_MARKS,
    meeples_text,
    position_text,
)
from gridplan_builder._kinds.carcassonne.base.sampler import ENDGAME_STRATA, LOOKAHEAD_STRATA
from gridplan_builder._kinds.carcassonne.base.selfplay import PILE, play_randomly, spec_of
from gridplan_builder._kinds.carcassonne.base.solver import Move, best_of, one_turn, solution
from gridplan_builder._kinds.carcassonne.base.working import working

__all__ = [
    "BASE_ANSWER",
    "BASE_RULES",
    "DRAWN_MARKS",
    "ENDGAME_STRATA",
    "LOOKAHEAD_STRATA",
    "MAKER",
    "MIRROR_IMAGES",
    "PILE",
    "Move",
    "best_of",
    "board_faces",
    "meeples_text",
    "most_neighbours",
    "one_turn",
    "own_score",
    "play_randomly",
    "points_now",
    "position_text",
    "position_views",
    "richest_claim",
    "solution",
    "spec_of",
    "with_any_hand",
    "working",
]
