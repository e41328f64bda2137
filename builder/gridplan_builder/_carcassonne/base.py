"""`carcassonne-base-v1`."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from random import Random

from gridplan._kinds.carcassonne.base import listed_margins
from gridplan._kinds.carcassonne.game import Position
from gridplan._kinds.carcassonne.layout import Placement
from gridplan._kinds.carcassonne.tiles import rotations_of, tile_of
from gridplan._rules import Task
from gridplan_builder._carcassonne import canonical, moves, picture, policies, prompts
from gridplan_builder._carcassonne.policies import Policy, favourites
from gridplan_builder._carcassonne.search import Move, best_of, one_turn, solve
from gridplan_builder._makers import Maker, Solution

KIND = "carcassonne-base-v1"
MOST_TILES_BY_DIFFICULTY = {1: (5, 9, 15, 22), 2: (5, 8, 11, 15)}
"""For one tile left, and for two."""


def following(policy: Policy[Position, Move], position: Position) -> str:
    return favourites(policy, position, one_turn(position))[0].submission()


def best_for_one_turn(position: Position) -> str | None:
    """With one tile left this is the solver itself, and so no shortcut."""
    return best_of(one_turn(position)).submission() if len(position.hand) > 1 else None


def guess(position: Position, rng: Random) -> str:
    placement = moves.anywhere(position.board.layout, rng)
    names = [segment.name for segment in tile_of(position.hand[0], placement[2]).segments]
    return moves.submission(placement, meeple=rng.choice([None, *names]))


def successes(task: Task[Position]) -> Iterator[tuple[Placement, str | None]]:
    position, best = task.problem, task.optimum["best"]
    for listed in (move for move in task.optimum["moves"] if best in move[3:]):
        change = position.place(*listed[:3])
        margins = listed_margins(task, change)
        for placement in moves.spellings(listed[:3], rotations_of(position.hand[0])):
            for name, meeple in [(None, None), *change.tile.named.items()]:
                if margins.get(meeple) == best:
                    yield placement, name


def difficulty(position: Position, _solution: Solution) -> int:
    return 1 + bisect_left(MOST_TILES_BY_DIFFICULTY[len(position.hand)], len(position.board.tiles))


MAKER = Maker(
    solve=solve,
    prompt=prompts.of_position,
    canonical=canonical.of_position,
    difficulty=difficulty,
    shortcuts={
        "most points now": partial(following, policies.points_now),
        "most neighbours": partial(following, policies.snuggest),
        "always a meeple": partial(following, policies.richest_claim),
        "own final score alone": partial(following, policies.own_score),
        "best for one turn": best_for_one_turn,
    },
    guess=guess,
    picture=picture.of_position,
    surveys=moves.surveys(successes),
    essay=moves.ESSAY,
)
