"""Meeples, turns and scores in the base game."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gridplan._grading.rules import Illegal
from .features import Change, Feature, Part, TileBoard
from .layout import Layout, Placement, Table
from .tiles import EDGES, rotations_of, tile_of

MEEPLES = 7
START_TILE = "D"

Owners = tuple[int, ...]
"""The player of each meeple on a feature."""
Meeple = int | None
"""The segment of the new tile that gets a meeple."""
Tally = tuple[dict[Feature, Owners], list[int]]
"""The meeples on each feature that has any, and the scores if the game ended now."""


class Move(NamedTuple):
    change: Change
    meeple: Meeple
    value: int
    """What it is worth to the mover: a margin, or a player's own rating."""

    def listed(self) -> tuple[int, int, int, str | None]:
        """Row, column, rotation and the name of the meeple's segment."""
        tile = self.change.tile
        name = None if self.meeple is None else tile.segments[self.meeple].name
        return *self.change.cell, tile.rotation, name


class Position:
    """A game between turns. `hand` holds the letters of the tiles left, in drawing order."""

    def __init__(
        self,
        board: TileBoard,
        meeples: Mapping[Part, int],
        scores: Sequence[int],
        to_move: int,
        hand: Sequence[str],
        tally: Tally | None = None,
    ) -> None:
        """`tally` is computed from the meeples unless it is given."""
        self.board, self.meeples, self.scores = board, meeples, scores
        self.to_move, self.hand = to_move, hand
        self.spare = self.spare_of(to_move)
        self.owners, self.standing = tally or self._tally()

    def _tally(self) -> Tally:
        held: dict[Feature, Owners] = {}
        for part, player in self.meeples.items():
            feature = self.board[part]
            held[feature] = (*held.get(feature, ()), player)
        standing = list(self.scores)
        for feature, owners in held.items():
            for player in majority(owners):
                standing[player] += feature.points
        return held, standing

    def spare_of(self, player: int) -> int:
        return MEEPLES - list(self.meeples.values()).count(player)

    def placements(self) -> Iterator[Placement]:
        """Where the next tile fits, with rotations that leave it unchanged taken once."""
        return self.board.layout.placements(EDGES[self.hand[0]], rotations_of(self.hand[0]))

    def changes(self) -> Iterator[Change]:
        """The effect of each legal placement of the next tile."""
        for row, column, rotation in self.placements():
            yield self.board.change((row, column), tile_of(self.hand[0], rotation))

    def holding(self, *hand: str) -> "Position":
        """The same game with other tiles left."""
        tally = self.owners, self.standing
        return Position(self.board, self.meeples, self.scores, self.to_move, hand, tally)

    def drawn(self) -> "Position":
        """A tile that fits nowhere is discarded, and the same player takes the next."""
        position = self
        while position.hand and not any(position.placements()):
            position = position.holding(*position.hand[1:])
        return position

    def place(self, row: int, column: int, rotation: int) -> Change:
        tile = tile_of(self.hand[0], rotation)
        self.board.layout.require_fit((row, column), tile.edges)
        return self.board.change((row, column), tile)

    def outlook(self, change: Change) -> tuple[list[int], dict[Feature, Owners]]:
        """With a tile placed and no new meeple: the scores if the game ended there, and the
        meeples on the features that the tile changes."""
        scores, taken = self.standing.copy(), self.owners
        held: dict[Feature, Owners] = {}
        for old, new in change.became.items():
            if old in taken:
                owners = taken[old]
                held[new] = held[new] + owners if new in held else owners
                for player in majority(owners):
                    scores[player] -= old.points
        for feature, owners in held.items():
            for player in majority(owners):
                scores[player] += feature.points
        return scores, held

    def margins(self, change: Change) -> dict[Meeple, int]:
        """The meeple options (none, then each segment that may take one), each with the mover's
        lead if the game ended there."""
        scores, held = self.outlook(change)
        lead = scores.pop(self.to_move) - max(scores)
        margins: dict[Meeple, int] = {None: lead}
        if self.spare:
            for index, feature in enumerate(change.own):
                # A new meeple is alone on its feature, so it adds those points and nothing else.
                if feature not in held:
                    margins[index] = lead + feature.points
        return margins

    def moves(self) -> list[Move]:
        """Every legal move, with its margin if the game ended there."""
        return [
            Move(change, meeple, margin)
            for change in self.changes()
            for meeple, margin in self.margins(change).items()
        ]

    def meeple_on(self, change: Change, name: str | None) -> Meeple:
        """The segment that a name stands for, if a meeple may go there."""
        if name is None:
            return None
        if name not in change.tile.named:
            raise Illegal(f"the tile has no {name} at this rotation; it has {change.tile.names}")
        if not self.spare:
            raise Illegal(f"all {MEEPLES} of player {self.to_move}'s meeples are on the board")
        index = change.tile.named[name]
        _, held = self.outlook(change)
        if owners := held.get(change.own[index]):
            raise Illegal(f"{name} is taken: it joins a meeple of player {min(owners)}")
        return index

    def completions(self, change: Change, meeple: Meeple) -> dict[Feature, Owners]:
        """The features with meeples that a move completes."""
        _, held = self.outlook(change)
        if meeple is not None:
            held[change.own[meeple]] = (self.to_move,)
        return {feature: owners for feature, owners in held.items() if feature.completed}

    def play(self, change: Change, meeple: Meeple, board: TileBoard | None = None) -> "Position":
        """The next player's position. `board` is the board after this change, if known."""
        board = self.board.after(change) if board is None else board
        meeples, scores, owners = {**self.meeples}, [*self.scores], self.owners.copy()
        standing, held = self.outlook(change)
        if meeple is not None:
            meeples[change.cell, meeple] = self.to_move
            held[change.own[meeple]] = (self.to_move,)
            standing[self.to_move] += change.own[meeple].points
        for old in change.became:
            if old in owners:
                del owners[old]
        for feature, players in held.items():
            if not feature.completed:
                owners[feature] = players
                continue
            for player in majority(players):
                scores[player] += feature.points
            for part in feature.parts:
                meeples.pop(part, None)
        following = (self.to_move + 1) % len(scores)
        return Position(board, meeples, scores, following, self.hand[1:], (owners, standing))


def first_position(
    hand: Sequence[str], players: int, first: int = 0, table: Table | None = None
) -> Position:
    start = tile_of(START_TILE, 0)
    board = TileBoard(Layout({}, {}, table).adding((0, 0), start.edges), {(0, 0): start}, [])
    return Position(board, {}, [0] * players, first, hand)


def best_of(moves: Iterable[Move]) -> Move:
    """The first with the highest value."""
    return max(moves, key=lambda move: move.value)


def best_first(moves: Iterable[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: -move.value)


@lru_cache(maxsize=1024)
def majority(owners: Owners) -> tuple[int, ...]:
    """The players with the most meeples on a feature."""
    most = max(map(owners.count, owners))
    return tuple(player for player in sorted(set(owners)) if owners.count(player) == most)
