"""The opponents. Each is part of the kind's rules, so none of this may change within a version.

A player gets `Match.public`, which does not hold the order of the tiles. All ratings are whole
numbers, and ties go to the first move in reading order, so every platform plays alike.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple
from zlib import crc32

from gridplan._kinds.carcassonne.shared.features import Change, Feature
from gridplan._kinds.carcassonne.shared.game import Meeple, Position, majority
from gridplan._kinds.carcassonne.shared.tiles import CITY, CLOISTER, FIELD, tile_of

# Ratings are hundredths of a point. Hopes and spare meeples count fully with HORIZON tiles left.
POINT, HORIZON = 100, 24
MEEPLE_WORTH = (0, 600, 1000, 1300, 1500, 1650, 1750, 1800)
"""By the number to spare."""


class Choice(NamedTuple):
    change: Change
    meeple: Meeple
    rating: int


Player = Callable[[Position], Choice]


def _changes(position: Position) -> Iterator[Change]:
    for row, column, rotation in position.placements():
        yield position.board.change((row, column), tile_of(position.hand[0], rotation))


def legal_moves(position: Position) -> list[Choice]:
    """Each is rated by the mover's margin if the game ended there."""
    return [
        Choice(change, meeple, margin)
        for change in _changes(position)
        for meeple, margin in position.margins(change).items()
    ]


def at_random(position: Position) -> Choice:
    """By a hash of what both players can see."""
    moves = legal_moves(position)
    seen = sorted(position.board.layout.edges.items()), position.hand[0], position.standing
    return moves[crc32(repr(seen).encode()) % len(moves)]


def greedy(position: Position) -> Choice:
    return max(legal_moves(position), key=lambda move: move.rating)


def _hope(feature: Feature) -> int:
    """What holding a feature may yet bring beyond its points, the return of a meeple included."""
    if feature.completed or feature.kind == FIELD:
        return 0
    if feature.kind == CLOISTER:
        return 60 * feature.ends + 200
    gain = POINT * feature.points + 200 if feature.kind == CITY else 100
    return 2 * (gain + 300) // (2 + feature.ends)


def _careful_moves(position: Position) -> Iterator[Choice]:
    """Each is rated by what it gains now, in hopes, and in meeples to spare."""
    mover, left = position.to_move, min(len(position.hand) - 1, HORIZON)
    spare = position.spare, position.spare_of(1 - mover)
    lead = position.standing[mover] - position.standing[1 - mover]

    def side(owners: tuple[int, ...]) -> int:
        return sum(1 if player == mover else -1 for player in majority(owners))

    for change in _changes(position):
        scores, held = position.outlook(change)
        mine, theirs, hopes = *spare, 0
        for old in change.became:
            if old in position.owners:
                hopes -= side(position.owners[old]) * _hope(old)
        for feature, owners in held.items():
            hopes += side(owners) * _hope(feature)
            if feature.completed:
                mine, theirs = mine + owners.count(mover), theirs + owners.count(1 - mover)
        now = scores[mover] - scores[1 - mover] - lead
        hopes -= MEEPLE_WORTH[spare[0]] + MEEPLE_WORTH[theirs] - MEEPLE_WORTH[spare[1]]
        yield Choice(change, None, POINT * now + (hopes + MEEPLE_WORTH[mine]) * left // HORIZON)
        for index, feature in enumerate(change.own if position.spare else ()):
            if feature not in held:
                later = hopes + _hope(feature) + MEEPLE_WORTH[mine - (not feature.completed)]
                yield Choice(
                    change, index, POINT * (now + feature.points) + later * left // HORIZON
                )


def careful(position: Position) -> Choice:
    return max(_careful_moves(position), key=lambda move: move.rating)


def searching(moves: int, letters: int, position: Position) -> Choice:
    """Weighs the best careful `moves` against the careful replies with the commonest tiles."""
    ranked = sorted(_careful_moves(position), key=lambda move: -move.rating)
    likely = Counter(position.hand[1:]).most_common(letters)

    def weighed(move: Choice) -> int:
        after = position.play(move.change, move.meeple)
        replies = (
            (count, _careful_moves(after.holding(letter, *after.hand[1:])))
            for letter, count in likely
        )
        return sum(
            count * (move.rating - max((each.rating for each in own), default=0))
            for count, own in replies
        )

    return max(ranked[:moves], key=weighed)


OPPONENTS: dict[str, Player] = {
    "random": at_random,
    "greedy": greedy,
    "careful": careful,
    "search": partial(searching, 3, 3),
}
