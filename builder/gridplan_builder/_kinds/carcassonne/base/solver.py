"""The final margin of every move in a base-game position, and the moves that baselines choose."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.base import listed_margins
from gridplan._kinds.carcassonne.shared.features import Change
from gridplan._kinds.carcassonne.shared.game import Move, Position, best_of, majority
from gridplan._kinds.carcassonne.shared.layout import Placement
from gridplan._kinds.carcassonne.shared.rubric import values_of
from gridplan._kinds.carcassonne.shared.tiles import rotations_of, tile_of
from gridplan_builder._tasks.maker import Solution
from ..shared.text import anywhere, favourites, neighbours, spellings, submission

Policy = Callable[[Position, Move], int | tuple[int, int]]
"""Ranks a move without searching. The highest is the best."""


def answer_of(move: Move, **more: object) -> str:
    *placement, name = move.listed()
    return submission(placement, meeple=name, **more)


def against_best_reply(position: Position, change: Change) -> list[Move]:
    """The moves with one placement, with their margins after the opponent's best reply."""
    board = position.board.after(change)
    margins = position.margins(change)
    seconds = {meeple: position.play(change, meeple, board) for meeple in margins}
    # What a reply does to the features is the same wherever the meeple went.
    replies = list(seconds[None].changes())
    if not replies:
        return [Move(change, *each) for each in margins.items()]
    return [
        Move(change, meeple, -max(max(second.margins(reply).values()) for reply in replies))
        for meeple, second in seconds.items()
    ]


def solution(moves: list[Move], **more: object) -> Solution:
    """From every legal move with its margin, and any further fields of the optimum."""
    table: list[list[int]] = []
    for change, meeple, margin in moves:
        if meeple is None:
            table.append([*change.cell, change.tile.rotation])
        table[-1].append(margin)
    best = best_of(moves)
    optimum = {"best": best.value, "moves": table, **more}
    return Solution(optimum, answer_of(best, score=best.value))


def valued_moves(position: Position, solution: Solution) -> list[Move]:
    """Every legal move, with its final margin from the solution."""
    pairs = zip(position.moves(), values_of(solution.optimum), strict=True)
    return [move._replace(value=margin) for move, margin in pairs]


def solve(position: Position) -> Solution:
    """The schema's 72 tiles bound the effort: the fullest board takes well under a second."""
    if len(position.hand) == 1:
        return solution(position.moves())
    moves = [move for change in position.changes() for move in against_best_reply(position, change)]
    best = best_of(moves)
    if replies := position.play(best.change, best.meeple).moves():
        return solution(moves, reply=list(best_of(replies).listed()))
    return solution(moves)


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


POLICIES: dict[str, Policy] = {
    "most points now": points_now,
    "most neighbours": most_neighbours,
    "always a meeple": richest_claim,
    "own final score alone": own_score,
}


def answer_by(policy: Policy, position: Position, rng: Random) -> str:
    return answer_of(rng.choice(favourites(position.moves(), partial(policy, position))))


def best_for_one_turn(position: Position, rng: Random) -> str | None:
    """With one tile left this is the solver itself, so it is not used as a baseline."""
    return answer_by(lambda _, move: move.value, position, rng) if position.hand[1:] else None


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
