"""The model's side of a game: its moves, its faults, what it is told, and its grade."""

from collections import Counter
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, read_object
from gridplan._grading.games import UNFINISHED, game_rules
from gridplan._grading.rules import Grade, Illegal, Verdict
from gridplan._kinds.carcassonne.base import read_meeple
from gridplan._kinds.carcassonne.game.match import Match
from gridplan._kinds.carcassonne.game.players import OPPONENTS
from gridplan._kinds.carcassonne.shared.game import START_TILE
from gridplan._kinds.carcassonne.shared.rubric import read_placement
from gridplan._kinds.carcassonne.shared.text import in_hand
from gridplan._kinds.carcassonne.shared.tiles import COPIES

KIND = "carcassonne-game-v1"
MODEL = 0
MAX_FAULTS = 5
BEST_DEFEAT = 0.5
"""The quality of a draw."""


class Setup(NamedTuple):
    deck: tuple[str, ...]
    first: int
    opponent: str


def parse(spec: Any) -> Setup:
    for letter, count in Counter(spec["deck"]).items():
        if count > (most := COPIES[letter] - (letter == START_TILE)):
            raise TaskError(f"spec.deck has {count} copies of tile {letter}; the game has {most}")
    return Setup(tuple(spec["deck"]), spec["first"], spec["opponent"])


class Contest:
    def __init__(self, setup: Setup) -> None:
        self.match, self._opponent = Match(setup.deck, first=setup.first), OPPONENTS[setup.opponent]
        self.turns = self.faults = self._unread = 0
        self.opening = self._until_the_model_moves()

    @property
    def done(self) -> bool:
        return self.match.over or self.faults >= MAX_FAULTS

    @property
    def scores(self) -> tuple[int, int]:
        """The model's, less a point for each fault, and the opponent's, if the game ended now."""
        mine, theirs = self.match.final_scores
        return mine - self.faults, theirs

    def step(self, submission: str) -> str:
        self.turns += 1
        position = self.match.position
        try:
            if not submission.strip():
                raise Malformed("there is no answer")
            answer = read_object(submission)
            name, change = read_meeple(answer), position.place(*read_placement(answer))
            self.match.play(change, position.meeple_on(change, name))
        except (Malformed, Illegal) as fault:
            self.faults += 1
            self._unread += isinstance(fault, Malformed)
            cost = f"That is fault {self.faults} of {MAX_FAULTS}, and costs a point"
            return f"Fault: {fault}. {cost}. Play the same tile."
        return self._until_the_model_moves()

    def grade(self) -> Grade:
        (mine, theirs), quality = self.scores, 0.0
        verdict: Verdict = "incomplete"
        detail = UNFINISHED
        if self.faults >= MAX_FAULTS:
            verdict = "malformed" if self._unread == self.faults else "illegal"
            detail = f"the game is forfeited by {MAX_FAULTS} faults"
        elif self.done and mine > theirs:
            verdict, detail, quality = "solved", f"the game is won, {mine} to {theirs}", 1.0
        elif self.done:
            verdict, result = "suboptimal", "drawn" if mine == theirs else "lost"
            detail = f"the game is {result}, {mine} to {theirs}"
            quality = BEST_DEFEAT * (1 if mine == theirs else max(mine, 0) / max(theirs, 1))
        counts = {"turns": self.turns, "illegal_moves": self.faults, "margin": mine - theirs}
        metrics = {name: float(count) for name, count in counts.items()}
        return Grade(verdict == "solved", quality, verdict, detail, metrics)

    def _until_the_model_moves(self) -> str:
        match = self.match
        while not match.over and match.position.to_move != MODEL:
            match.play(*self._opponent(match.public())[:2])
        lines, position, match.news = match.news, match.position, []
        if not match.over:
            points = position.scores[MODEL] - self.faults, position.scores[1 - MODEL]
            lines += [
                f"Points so far: P0 {points[0]}, P1 {points[1]}. Spare meeples: P0 "
                f"{position.spare_of(0)}, P1 {position.spare_of(1)}. "
                f"Tiles left after yours: {len(position.hand) - 1}.",
                in_hand(f"You draw {position.hand[0]}", position.hand[0]),
            ]
        return "\n".join(lines)


RULES = game_rules(parse, Contest)
