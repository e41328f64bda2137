"""`carcassonne-base-v2`: cheap ways to rank moves, and the shortlists that follow from them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.base_v2 import Ending
from gridplan._kinds.carcassonne.shared.game import Move, Position
from gridplan_builder._tasks.maker import Randomised
from ..base.solver import POLICIES, Policy, answer_of, own_score
from .minimax import Minimax


def shortlist(ranked: Iterable[Move], count: int) -> list[Move]:
    """The first move on each of the first `count` cells."""
    cells: dict[Cell, Move] = {}
    for move in ranked:
        cells.setdefault(move.change.cell, move)
    return list(cells.values())[:count]


def shortlist_answer(moves: Sequence[Move]) -> str:
    if len(moves) == 1:
        return answer_of(moves[0])
    listed = ", ".join(answer_of(move, score=move.value) for move in moves)
    return f'{{"moves": [{listed}]}}'


Ranked = list[tuple[Any, Move]]


class Ranking(NamedTuple):
    sees: tuple[int, ...]
    """The indices in the hand of the tiles that it looks at."""
    rank: Callable[[Position, int], Ranked]
    """Takes the position with only those tiles, and the length of the shortlist."""

    def __call__(self, position: Position, count: int = 1) -> Ranked:
        """Each move with its rank. The highest is the best."""
        return self.rank(position.holding(*(position.hand[each] for each in self.sees)), count)

    def is_cheap(self, tiles: int) -> bool:
        """A ranking that sees every tile is the solver itself, so it is not a baseline."""
        return max(len(self.sees), self.sees[-1]) < tiles


def _by_minimax(position: Position, count: int) -> Ranked:
    return [(move.value, move) for move in Minimax(position).moves(1, count)]


def _ignoring_opponent(position: Position, _count: int) -> Ranked:
    search = Minimax(position)
    moves = (move._replace(value=search.margin_alone(move)) for move in position.moves())
    return [(move.value, move) for move in moves]


def _greedy(policy: Policy) -> Ranking:
    return Ranking((0,), lambda seen, _: [(policy(seen, move), move) for move in seen.moves()])


GREEDY = {name: _greedy(policy) for name, policy in POLICIES.items() if policy is not own_score}
"""The greedy rankings that the ladder uses as filters."""
SEARCHES: Mapping[str, Ranking] = {
    "best for one turn": Ranking((0,), _by_minimax),
    "best for two turns": Ranking((0, 1), _by_minimax),
    "best for three turns": Ranking((0, 1, 2), _by_minimax),
    "own tiles alone": Ranking((0, 2), _ignoring_opponent),
}


def picked(ranked: Ranked, count: int, rng: Random) -> list[Move]:
    """The shortlist, with ties broken at random."""
    ordered = sorted(ranked, key=lambda each: (each[0], rng.random()), reverse=True)
    return shortlist((move for _, move in ordered), count)


def _answer_by(ranking: Ranking, ending: Ending, rng: Random) -> str | None:
    if not ranking.is_cheap(len(ending.hand)):
        return None
    return shortlist_answer(picked(ranking(ending, ending.shortlist), ending.shortlist, rng))


def by_playouts(ending: Ending, rng: Random) -> str:
    """Values each move by a game in which both players then take their best move for one turn."""

    def played_out(move: Move) -> Move:
        position: Position = ending.play(move.change, move.meeple)
        while (position := position.drawn()).hand:
            reply = max(position.moves(), key=lambda each: (each.value, rng.random()))
            position = position.play(reply.change, reply.meeple)
        scores = position.standing
        return move._replace(value=scores[ending.to_move] - scores[1 - ending.to_move])

    ranked = [(move.value, move) for move in map(played_out, ending.moves())]
    return shortlist_answer(picked(ranked, ending.shortlist, rng))


def guess(ending: Ending, rng: Random) -> str:
    shuffled = sorted(ending.moves(), key=lambda _: rng.random())
    return shortlist_answer(shortlist(shuffled, ending.shortlist))


_RANKINGS = {**{name: _greedy(policy) for name, policy in POLICIES.items()}, **SEARCHES}
BASELINES = {
    **{name: Randomised(partial(_answer_by, ranking)) for name, ranking in _RANKINGS.items()},
    "greedy playouts": Randomised(by_playouts),
}
