"""`carcassonne-game-v1` and `-v2`: a whole game against a fixed opponent.

Only the second has `lapses`, and deals that the reference player loses.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, read_object
from gridplan._grading.games import UNFINISHED, game_rules
from gridplan._grading.rules import Grade, Illegal, Verdict
from .base import read_meeple
from .shared.features import Change, Feature
from .shared.game import (
    START_TILE,
    Meeple,
    Move,
    Position,
    best_first,
    best_of,
    first_position,
    majority,
)
from .shared.rubric import read_placement
from .shared.tiles import CITY, CLOISTER, COPIES, FIELD, cell_text, described, in_hand


class Placed(NamedTuple):
    player: int
    change: Change
    meeple: Meeple

    def __str__(self) -> str:
        tile, cell = self.change.tile, cell_text(self.change.cell)
        meeple = None if self.meeple is None else (self.meeple, self.player)
        return f"P{self.player} places {tile.letter}: {cell} {described(tile, meeple)}"


Event = Placed | str


class Match:
    def __init__(self, deck: Sequence[str], players: int = 2, first: int = 0) -> None:
        self.position = first_position(deck, players, first)
        self.events: list[Event] = []
        self._draw()

    @property
    def over(self) -> bool:
        return not self.position.hand

    def public(self) -> Position:
        """The position as the mover may know it: the tile in hand, and the others sorted."""
        hand = self.position.hand
        return self.position.holding(hand[0], *sorted(hand[1:]))

    def play(self, change: Change, meeple: Meeple) -> None:
        position = self.position
        self.events.append(Placed(position.to_move, change, meeple))
        for feature, owners in position.completions(change, meeple).items():
            scorers = " and ".join(f"P{player}" for player in majority(owners))
            self.events.append(f"A {feature.kind} is completed: {feature.points} for {scorers}.")
        self.position = position.play(change, meeple)
        self._draw()

    def _draw(self) -> None:
        before = self.position.hand
        self.position = self.position.drawn()
        for letter in before[: len(before) - len(self.position.hand)]:
            self.events.append(f"{letter} is drawn, fits nowhere and is discarded.")


# The opponents. Each is part of the kind's rules, so none of this may change within a version.
# A player gets `Match.public`, which does not hold the order of the tiles. All ratings are whole
# numbers, and ties go to the first move in reading order, so every platform plays alike.

# Ratings are hundredths of a point. Hopes and spare meeples count fully with HORIZON tiles left.
POINT, HORIZON = 100, 24
MEEPLE_WORTH = (0, 600, 1000, 1300, 1500, 1650, 1750, 1800)
"""By the number to spare."""

Player = Callable[[Position], Move]
Ties = Callable[[Iterable[Move]], list[Move]]
"""Puts moves in the order in which they win ties. Baselines shuffle them."""


def _seen(position: Position) -> bytes:
    """What both players can see. Its hash stands in for chance."""
    seen = sorted(position.board.layout.edges.items()), position.hand[0], position.standing
    return repr(seen).encode()


def at_random(position: Position) -> Move:
    moves = position.moves()
    return moves[crc32(_seen(position)) % len(moves)]


def with_lapses(player: Player, percent: int) -> Player:
    def play(position: Position) -> Move:
        lapses = percent and crc32(b"lapse" + _seen(position)) % 100 < percent
        return at_random(position) if lapses else player(position)

    return play


def greedy(position: Position, ties: Ties = list) -> Move:
    return best_of(ties(position.moves()))


def _hope(feature: Feature) -> int:
    """What holding a feature may yet bring beyond its points, the return of a meeple included."""
    if feature.completed or feature.kind == FIELD:
        return 0
    if feature.kind == CLOISTER:
        return 60 * feature.ends + 200
    gain = POINT * feature.points + 200 if feature.kind == CITY else 100
    return 2 * (gain + 300) // (2 + feature.ends)


def _careful_moves(position: Position) -> Iterator[Move]:
    """Each is rated by what it gains now, in hopes, and in meeples to spare."""
    mover, left = position.to_move, min(len(position.hand) - 1, HORIZON)
    spare = position.spare, position.spare_of(1 - mover)
    lead = position.standing[mover] - position.standing[1 - mover]

    def side(owners: tuple[int, ...]) -> int:
        return sum(1 if player == mover else -1 for player in majority(owners))

    for change in position.changes():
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
        yield Move(change, None, POINT * now + (hopes + MEEPLE_WORTH[mine]) * left // HORIZON)
        for index, feature in enumerate(change.own if position.spare else ()):
            if feature not in held:
                later = hopes + _hope(feature) + MEEPLE_WORTH[mine - (not feature.completed)]
                yield Move(change, index, POINT * (now + feature.points) + later * left // HORIZON)


def careful(position: Position, ties: Ties = list) -> Move:
    return best_of(ties(_careful_moves(position)))


def searching(moves: int, letters: int, position: Position, ties: Ties = list) -> Move:
    """Weighs the best careful `moves` against the careful replies with the commonest tiles."""
    ranked = best_first(ties(_careful_moves(position)))
    likely = Counter(position.hand[1:]).most_common(letters)

    def weighed(move: Move) -> int:
        after = position.play(move.change, move.meeple)
        total = 0
        for letter, count in likely:
            replies = _careful_moves(after.holding(letter, *after.hand[1:]))
            total += count * (move.value - max((reply.value for reply in replies), default=0))
        return total

    return max(ranked[:moves], key=weighed)


OPPONENTS: dict[str, Player] = {
    "random": at_random,
    "greedy": greedy,
    "careful": careful,
    "search": partial(searching, 3, 3),
}

KIND, KIND_V2 = "carcassonne-game-v1", "carcassonne-game-v2"
MODEL = 0
MAX_FAULTS = 5
BEST_DEFEAT = 0.5
"""The quality of a draw."""


class Setup(NamedTuple):
    deck: tuple[str, ...]
    first: int
    opponent: str
    lapses: int = 0
    """The percentage of its turns in which the opponent moves at random."""


def parse(spec: Any) -> Setup:
    for letter, count in Counter(spec["deck"]).items():
        if count > (most := COPIES[letter] - (letter == START_TILE)):
            raise TaskError(f"spec.deck has {count} copies of tile {letter}; the game has {most}")
    return Setup(tuple(spec["deck"]), spec["first"], spec["opponent"], spec.get("lapses", 0))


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
        self._opponent = with_lapses(OPPONENTS[setup.opponent], setup.lapses)
        self.turns = self.faults = self._malformed = 0
        self.opening = self._until_the_model_moves()

    @property
    def done(self) -> bool:
        return self.match.over or self.faults >= MAX_FAULTS

    @property
    def scores(self) -> tuple[int, int]:
        """The model's, less a point for each fault, and the opponent's, if the game ended now."""
        mine, theirs = self.match.position.standing
        return mine - self.faults, theirs

    def step(self, submission: str) -> Update | str:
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
            cost = f"That is fault {self.faults} of {MAX_FAULTS}, and costs a point"
            return f"Fault: {error}. {cost}. Play the same tile."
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


RULES = replace(game_rules(parse, Contest), by_chance=True)
