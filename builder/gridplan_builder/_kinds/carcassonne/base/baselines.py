"""Baselines that choose a move without searching."""

from collections.abc import Iterator
from random import Random

from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.base import listed_margins
from gridplan._kinds.carcassonne.shared.game import Position, majority
from gridplan._kinds.carcassonne.shared.layout import Placement
from gridplan._kinds.carcassonne.shared.tiles import rotations_of, tile_of
from gridplan_builder._kinds.carcassonne.base.solver import Move, best_of, one_turn
from gridplan_builder._kinds.carcassonne.shared.moves import (
    Policy,
    anywhere,
    favourites,
    neighbours,
    spellings,
    submission,
)


def richest_claim(_position: Position, move: Move) -> int:
    """The points of the feature that gets the meeple; any meeple ranks above none."""
    return -1 if move.meeple is None else move.change.own[move.meeple].points


def points_now(position: Position, move: Move) -> int:
    scored = position.completions(move.change, move.meeple).items()
    return sum(feature.points for feature, owners in scored if position.to_move in majority(owners))


def most_neighbours(position: Position, move: Move) -> tuple[int, int]:
    """The most neighbours, and there the richest claim."""
    return neighbours(position.board.layout, *move.change.cell), richest_claim(position, move)


def own_score(position: Position, move: Move) -> int:
    """Exact for the mover's own final score after one turn, but it ignores the other players."""
    scores, _ = position.outlook(move.change)
    return scores[position.to_move] + max(0, richest_claim(position, move))


POLICIES: dict[str, Policy[Position, Move]] = {
    "most points now": points_now,
    "most neighbours": most_neighbours,
    "always a meeple": richest_claim,
    "own final score alone": own_score,
}


def answer_by(policy: Policy[Position, Move], position: Position) -> str:
    return favourites(policy, position, one_turn(position))[0].submission()


def best_for_one_turn(position: Position) -> str | None:
    """With one tile left this is the solver itself, so it is not used as a baseline."""
    return best_of(one_turn(position)).submission() if len(position.hand) > 1 else None


def guess(position: Position, rng: Random) -> str:
    placement = anywhere(position.board.layout, rng)
    names = [segment.name for segment in tile_of(position.hand[0], placement[2]).segments]
    return submission(placement, meeple=rng.choice([None, *names]))


def successes(task: Task[Position]) -> Iterator[tuple[Placement, str | None]]:
    position, best = task.problem, task.optimum["best"]
    for listed in (move for move in task.optimum["moves"] if best in move[3:]):
        change = position.place(*listed[:3])
        margins = listed_margins(task, change)
        for placement in spellings(listed[:3], rotations_of(position.hand[0])):
            for name, meeple in [(None, None), *change.tile.named.items()]:
                if margins.get(meeple) == best:
                    yield placement, name
