"""The model's side of a game: its moves, its observations and its grade."""

from collections import Counter
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, read_object
from gridplan._grading.games import UNFINISHED, game_rules
from gridplan._grading.rules import Grade, Illegal, Verdict
from gridplan._kinds.carcassonne.base import read_meeple
from gridplan._kinds.carcassonne.game.match import Event, Match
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


class Rejected(NamedTuple):
    """The observation after an illegal or malformed move."""

    error: str
    faults: int

    def __str__(self) -> str:
        cost = f"That is fault {self.faults} of {MAX_FAULTS}, and costs a point"
        return f"Fault: {self.error}. {cost}. Play the same tile."


class Update(NamedTuple):
    """The observation after a legal move. Each pair is the model's, then the opponent's."""

    events: list[Event]
    points: tuple[int, int]
    spare_meeples: tuple[int, int]
    tiles_left: int
    drawn: str | None
    """The letter of the model's next tile, or `None` once the game is over."""

    @property
    def status(self) -> str:
        return (
            f"Points so far: P0 {self.points[0]}, P1 {self.points[1]}. "
            f"Spare meeples: P0 {self.spare_meeples[0]}, P1 {self.spare_meeples[1]}. "
            f"Tiles left after yours: {self.tiles_left}."
        )

    def __str__(self) -> str:
        lines = list(map(str, self.events))
        if self.drawn:
            lines += [self.status, in_hand(f"You draw {self.drawn}", self.drawn)]
        return "\n".join(lines)


class Contest:
    def __init__(self, setup: Setup) -> None:
        self.match = Match(setup.deck, first=setup.first)
        self._opponent = OPPONENTS[setup.opponent]
        self.turns = self.faults = self._malformed = 0
        self.opening = self._until_the_model_moves()

    @property
    def done(self) -> bool:
        return self.match.over or self.faults >= MAX_FAULTS

    @property
    def scores(self) -> tuple[int, int]:
        """The model's, less a point for each fault, and the opponent's, if the game ended now."""
        mine, theirs = self.match.final_scores
        return mine - self.faults, theirs

    def step(self, submission: str) -> Update | Rejected:
        self.turns += 1
        position = self.match.position
        try:
            if not submission.strip():
                raise Malformed("there is no answer")
            answer = read_object(submission)
            name = read_meeple(answer)
            change = position.place(*read_placement(answer))
            self.match.play(change, position.meeple_on(change, name))
        except (Malformed, Illegal) as error:
            self.faults += 1
            self._malformed += isinstance(error, Malformed)
            return Rejected(str(error), self.faults)
        return self._until_the_model_moves()

    def grade(self) -> Grade:
        mine, theirs = self.scores
        quality = 0.0
        verdict: Verdict = "incomplete"
        detail = UNFINISHED
        if self.faults >= MAX_FAULTS:
            verdict = "malformed" if self._malformed == self.faults else "illegal"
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

    def _until_the_model_moves(self) -> Update:
        match = self.match
        while not match.over and match.position.to_move != MODEL:
            match.play(*self._opponent(match.public())[:2])
        position = match.position
        events, match.events = match.events, []
        return Update(
            events,
            points=(position.scores[MODEL] - self.faults, position.scores[1 - MODEL]),
            spare_meeples=(position.spare_of(MODEL), position.spare_of(1 - MODEL)),
            tiles_left=len(position.hand[1:]),
            drawn=None if match.over else position.hand[0],
        )


RULES = game_rules(parse, Contest)
