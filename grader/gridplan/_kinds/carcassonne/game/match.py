"""A game from its start tile to the final scoring, with a sentence for all that happens."""

from collections.abc import Sequence

from gridplan._kinds.carcassonne.shared.features import Change
from gridplan._kinds.carcassonne.shared.game import Meeple, Position, first_position, majority
from gridplan._kinds.carcassonne.shared.text import cell_text, described


class Match:
    def __init__(self, deck: Sequence[str], players: int = 2, first: int = 0) -> None:
        self.position = first_position(deck, players, first)
        self.news: list[str] = []
        """What has happened, for a reader to take."""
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
        position, mover = self.position, self.position.to_move
        tile = described(change.tile, None if meeple is None else (meeple, mover))
        self.news.append(f"P{mover} places {change.tile.letter}: {cell_text(change.cell)} {tile}")
        for feature, owners in position.completions(change, meeple).items():
            scorers = " and ".join(f"P{player}" for player in majority(owners))
            self.news.append(f"A {feature.kind} is completed: {feature.points} for {scorers}.")
        self.position = position.play(change, meeple)
        self._draw()

    def _draw(self) -> None:
        before, self.position = self.position.hand, self.position.drawn()
        for letter in before[: len(before) - len(self.position.hand)]:
            self.news.append(f"{letter} is drawn, fits nowhere and is discarded.")
