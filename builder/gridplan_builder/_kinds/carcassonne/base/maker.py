"""`carcassonne-base-v1`."""

from bisect import bisect_left
from functools import partial

from gridplan._kinds.carcassonne.shared.game import Position
from gridplan_builder._kinds.carcassonne.base.baselines import (
    best_for_one_turn,
    following,
    guess,
    most_neighbours,
    own_score,
    points_now,
    richest_claim,
    successes,
)
from gridplan_builder._kinds.carcassonne.base.canonical import canonical
from gridplan_builder._kinds.carcassonne.base.picture import picture, position_views
from gridplan_builder._kinds.carcassonne.base.prompt import prompt
from gridplan_builder._kinds.carcassonne.base.solver import solve
from gridplan_builder._kinds.carcassonne.base.working import working
from gridplan_builder._kinds.carcassonne.shared.moves import ESSAY, split_baselines
from gridplan_builder._tasks.maker import Maker, Solution

MAX_TILES_BY_DIFFICULTY = {1: (5, 9, 15, 22), 2: (5, 8, 11, 15)}
"""For one tile left, and for two."""


def difficulty(position: Position, _solution: Solution) -> int:
    return 1 + bisect_left(MAX_TILES_BY_DIFFICULTY[len(position.hand)], len(position.board.tiles))


MAKER = Maker(
    solve=solve,
    working=working,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    baselines={
        "most points now": partial(following, points_now),
        "most neighbours": partial(following, most_neighbours),
        "always a meeple": partial(following, richest_claim),
        "own final score alone": partial(following, own_score),
        "best for one turn": best_for_one_turn,
    },
    guess=guess,
    picture=picture,
    views=position_views(prompt),
    split_baselines=split_baselines(successes),
    essay=ESSAY,
)
