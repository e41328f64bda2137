"""Base-game positions from random legal play, kept if the filters mostly fail on them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from random import Random
from typing import Any

from gridplan._grading.rules import Illegal
from gridplan._kinds.carcassonne.base import KIND
from gridplan._kinds.carcassonne.shared.features import Change
from gridplan._kinds.carcassonne.shared.game import (
    MEEPLES,
    START_TILE,
    Meeple,
    Move,
    Position,
    best_first,
    best_of,
    first_position,
)
from gridplan._kinds.carcassonne.shared.layout import ANY, Table
from gridplan._kinds.carcassonne.shared.tiles import COPIES, FIELD
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum, share_of_seed
from gridplan_builder._tasks.maker import Solution
from gridplan_builder._tasks.rows import fingerprints, share_of
from ..shared.text import favourites
from .canonical import with_any_hand
from .maker import MAX_TILES_BY_DIFFICULTY
from .solver import POLICIES, Policy, own_score, solve, valued_moves

PILE = [letter for letter, copies in COPIES.items() for _ in range(copies - (letter == START_TILE))]


def play_randomly(
    rng: Random, tiles: int, players: int, spare: int = 0, table: Table | None = None
) -> Position:
    """A game with this many tiles placed and the rest in hand. Players keep `spare` meeples."""
    position = first_position(rng.sample(PILE, len(PILE)), players, table=table)
    while len(position.board.tiles) < tiles and position.hand:
        placements, needs = list(position.placements()), position.board.layout.open
        if not placements:
            position = position.drawn()
            continue
        weights = [_placement_weight(needs[row, column]) for row, column, _ in placements]
        change = position.place(*rng.choices(placements, weights)[0])
        may_place = position.spare > spare or not spare
        position = position.play(change, _meeple(rng, position, change) if may_place else None)
    return position


def spec_of(position: Position) -> dict[str, Any]:
    tiles = position.board.tiles
    return {
        "placed": [[tile.letter, *cell, tile.rotation] for cell, tile in sorted(tiles.items())],
        "meeples": [
            [player, *cell, tiles[cell].segments[index].name]
            for (cell, index), player in sorted(position.meeples.items())
        ],
        "scores": list(position.scores),
        "to_move": position.to_move,
        "tiles": list(position.hand),
    }


@cache
def _placement_weight(needs: str) -> int:
    """Favouring cities and corners gives completed cities and contested features."""
    return (4 - needs.count(ANY) + needs.count("C")) ** 2


def _meeple(rng: Random, position: Position, change: Change) -> Meeple:
    """A player with fewer meeples left is less likely to place one."""
    free = [each for each in position.margins(change) if each is not None]
    if not free or rng.randrange(MEEPLES + 1) > position.spare + 2:
        return None
    return rng.choices(free, [2 if change.own[each].kind == FIELD else 3 for each in free])[0]


MAX_CHANCE = 0.10
MIN_TILES = 3
MAX_TILES = {1: 30, 2: 20}
PLAYERS = (2, 2, 2, 3, 3, 4)
# A reply that gains less than this is seldom worth giving up points to prevent.
THREAT = 5
THREATS_TRIED = 6

Limits = dict[Policy, float]
"""The highest success rate allowed for each policy, with ties broken at random."""

_LIMITS: Limits = {policy: 1 / 4 for policy in POLICIES.values() if policy is not own_score}
_HARDER_LIMITS: Limits = {**_LIMITS, own_score: 1 / 2}


def propose_endgame(seed: int, difficulty: int) -> Any:
    """A played board, with the first tile of the pile that makes it hard."""
    rng = Random(seed)
    game = _random_game(rng, 1, difficulty, rng.choice(PLAYERS))
    for hand in _hands(game, seed, drawn=0):
        position = game.holding(*hand)
        moves = position.moves()
        if moves and _defeats(position, moves, _LIMITS if difficulty == 1 else _HARDER_LIMITS):
            return spec_of(position)
    return None


def propose_lookahead(seed: int, difficulty: int) -> Any:
    """A played board and tile, and a second tile that gains much after the greedy move."""
    game = _random_game(Random(seed), 2, difficulty, 2)
    if not (moves := game.moves()):
        return None
    greedy = best_of(moves)
    second = game.play(greedy.change, greedy.meeple)
    for hand in islice(_hands(game, seed, drawn=1), THREATS_TRIED):
        replies = second.holding(hand[1]).moves()
        if replies and best_of(replies).value + greedy.value >= THREAT:
            return spec_of(game.holding(*hand))
    return None


def is_hard(position: Position, solution: Solution) -> bool:
    return _defeats(position, valued_moves(position, solution), _LIMITS)


def solve_trap(position: Position) -> Solution | None:
    """The solution, if some move ends better than every move that is best for one turn."""
    moves = best_first(position.moves())
    refutations: list[Move] = []

    def final_margin(move: Move, second: Position) -> int:
        if not (replies := second.moves()):
            return move.value
        refutations.insert(0, best_of(replies))
        return -refutations[0].value

    greedy = [move for move in moves if move.value == moves[0].value]
    floor = max(final_margin(move, position.play(move.change, move.meeple)) for move in greedy)
    for move in moves[len(greedy) :]:
        # A reply hardly ever helps the mover, so the remaining moves are skipped.
        if move.value <= floor:
            break
        second = position.play(move.change, move.meeple)
        refuted = any(_refutes(floor, second, reply) for reply in refutations)
        if not refuted and final_margin(move, second) > floor:
            return solve(position)
    return None


def _refutes(floor: int, second: Position, reply: Move) -> bool:
    """Whether the best reply to another move also keeps this move's margin at `floor` or below."""
    try:
        change = second.place(*reply.change.cell, reply.change.tile.rotation)
    except Illegal:
        return False
    return -max(second.margins(change).values()) <= floor


def _random_game(rng: Random, tiles_left: int, difficulty: int, players: int) -> Position:
    most = (MIN_TILES - 1, *MAX_TILES_BY_DIFFICULTY[tiles_left], MAX_TILES[tiles_left])
    return play_randomly(rng, rng.randint(most[difficulty - 1] + 1, most[difficulty]), players)


def in_share_with(game: Position, seed: int) -> Callable[[Sequence[str]], bool]:
    """For a hand, whether the game with that hand is a task of the seed's split."""
    form, share = with_any_hand(game), share_of_seed(seed)
    return lambda hand: share_of(fingerprints(KIND, [form(hand).encode()])[0]) == share


def _hands(game: Position, seed: int, drawn: int) -> Iterator[Sequence[str]]:
    """The tiles already drawn and one more from the pile, if the task is in the seed's split."""
    hands = ([*game.hand[:drawn], letter] for letter in dict.fromkeys(game.hand[drawn:]))
    return filter(in_share_with(game, seed), hands)


def _defeats(position: Position, moves: list[Move], limits: Limits) -> bool:
    """Whether few moves are best, and each policy's favourites are best seldom enough."""
    best = best_of(moves).value

    def rate(chosen: list[Move]) -> float:
        return sum(move.value == best for move in chosen) / len(chosen)

    return rate(moves) <= MAX_CHANCE and all(
        rate(favourites(moves, partial(policy, position))) <= most
        for policy, most in limits.items()
    )


# `propose_endgame` has already solved and judged the position that it returns.
_ENDGAME = RejectionSampler(propose_endgame, share_of_seed=share_of_seed, batch=32)
_LOOKAHEAD = RejectionSampler(propose_lookahead, is_hard, share_of_seed, solve_trap, batch=32)


ENDGAME_STRATA = [Stratum(KIND, difficulty, _ENDGAME) for difficulty in DIFFICULTIES]
LOOKAHEAD_STRATA = [Stratum(KIND, difficulty, _LOOKAHEAD) for difficulty in DIFFICULTIES]
