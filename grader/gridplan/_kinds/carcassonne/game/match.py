"""A game from its start tile to the final scoring, with a record of all that happens."""

from collections.abc import Sequence
from typing import NamedTuple

from gridplan._kinds.carcassonne.shared.features import Change
from gridplan._kinds.carcassonne.shared.game import Meeple, Position, first_position, majority
from gridplan._kinds.carcassonne.shared.text import cell_text, described


class Placed(NamedTuple):
    player: int
    change: Change
    meeple: Meeple

    def __str__(self) -> str:
        tile, cell = self.change.tile, cell_text(self.change.cell)
        meeple = None if self.meeple is None else (self.meeple, self.player)
        return f"P{self.player} places {tile.letter}: {cell} {described(tile, meeple)}"


class Completed(NamedTuple):
    feature: str
    points: int
    scorers: tuple[int, ...]

    def __str__(self) -> str:
        scorers = " and ".join(f"P{player}" for player in self.scorers)
        return f"A {self.feature} is completed: {self.points} for {scorers}."


class Discarded(NamedTuple):
    letter: str

    def __str__(self) -> str:
        return f"{self.letter} is drawn, fits nowhere and is discarded."


Event = Placed | Completed | Discarded


class Match:
    def __init__(self, deck: Sequence[str], players: int = 2, first: int = 0) -> None:
        self.position = first_position(deck, players, first)
        self.events: list[Event] = []
        self._draw()

    @property
    def over(self) -> bool:
        return not self.position.hand

    @property
    def final_scores(self) -> list[int]:
        """If the game ended now."""
        return self.position.standing

    def public(self) -> Position:
        """The position as the mover may know it: the tile in hand, and the others sorted."""
        hand = self.position.hand
        return self.position.holding(hand[0], *sorted(hand[1:]))

    def play(self, change: Change, meeple: Meeple) -> None:
        position = self.position
        self.events.append(Placed(position.to_move, change, meeple))
        for feature, owners in position.completions(change, meeple).items():
            self.events.append(Completed(feature.kind, feature.points, majority(owners)))
        self.position = position.play(change, meeple)
        self._draw()

    def _draw(self) -> None:
        before = self.position.hand
        self.position = self.position.drawn()
        self.events += map(Discarded, before[: len(before) - len(self.position.hand)])
