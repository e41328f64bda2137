"""`carcassonne-game-v1` and `-v2`: their makers and reference player, and the tier `game`."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from gridplan import TaskError
from gridplan._data.views import ADJACENCY, IMAGE, TEXT
from gridplan._grading.games import played, script_of, submissions_in
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne import game
from gridplan._kinds.carcassonne.game import Contest, Event, Player, Setup, Ties, Update
from gridplan._kinds.carcassonne.shared.game import MEEPLES, START_TILE, Move, Position
from gridplan._kinds.carcassonne.shared.tiles import cell_text, described, tile_of
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._sampling.levels import level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import (
    Attempt,
    Maker,
    Randomised,
    ReasoningTrace,
    Solution,
    Turns,
    Views,
)
from .base import trace
from .base.canonical import MIRROR_IMAGES
from .base.maker import (
    BASE_RULES,
    DRAWN_MARKS,
    MOVE_FIELDS,
    SEGMENT_KEY,
    meeples_text,
    position_scene,
)
from .base.sampler import PILE
from .base.solver import answer_of, points_now
from .shared.text import PICTURE

_OPPONENTS = {
    "random": "moves at random",
    "greedy": "takes whatever most raises its lead at once",
    "careful": "weighs points, unfinished features and spare meeples",
    "search": "weighs points, unfinished features and spare meeples, and looks at your replies",
}
# Every observation has a picture. This sentence remains because stored prompts have it.
_OR_WORDS = "A later message has a new picture, or else describes the new tiles as above."
_COLOURS = "The model is P0, in red. The opponent is P1, in blue."
_ANSWER = (
    f"Each turn, answer in this form:\n<answer>{{{MOVE_FIELDS}}}</answer>\n"
    f"{SEGMENT_KEY} An illegal move, or a reply with no answer in this form, is a fault: it takes "
    "a point off your score, and you play the same tile again. "
    f"With {game.MAX_FAULTS} faults in all you lose."
)


def prompt(setup: Setup, view: str = TEXT) -> str:
    contest = Contest(setup)
    lapses = f", but moves at random in about {setup.lapses}% of its turns" if setup.lapses else ""
    pile = (
        f"{letter} x{count}: {described(tile_of(letter, 0), None)}"
        for letter, count in sorted(Counter(setup.deck).items())
    )
    return "\n\n".join([
        "Play a game of Carcassonne, and win it: end with more points than the opponent. You are "
        f"P0. The opponent, P1, {_OPPONENTS[setup.opponent]}{lapses}. "
        f"P{setup.first} begins, and each "
        f"player has {MEEPLES} meeples. In turn, each draws a tile and must place it. A tile that "
        "fits nowhere is discarded, and the same player draws again. The game ends when no tile is "
        "left. Neither of you knows the order of the tiles. Each message tells only what has "
        "changed.",
        *BASE_RULES,
        "\n".join([f"The {len(setup.deck)} tiles to be drawn, at rotation 0:", *pile]),
        _ANSWER,
        *[f"{PICTURE} {DRAWN_MARKS} {_OR_WORDS}"] * (view == IMAGE),
        f"The board begins with one tile: (0,0) {described(tile_of(START_TILE, 0), None)}",
        render(contest, contest.opening, view),
    ])  # fmt: skip


def render(contest: Contest, observation: Update | str, view: str) -> str:
    """The text already uses coordinates. A picture replaces the descriptions of tiles."""
    if view != IMAGE:
        return str(observation)
    if isinstance(observation, str):
        lines = [observation]
    else:
        lines = list(map(_without_description, observation.events))
        if observation.drawn:
            lines += [observation.status, f"You draw {observation.drawn}."]
    return "\n".join([*lines, meeples_text(contest.match.position)])


def _without_description(event: Event) -> str:
    if isinstance(event, str):
        return event
    return f"P{event.player} places {event.change.tile.letter} on {cell_text(event.change.cell)}."


TILES_BY_DIFFICULTY = (6, 12, 24, 48)

# A stronger player for each opponent. Like the opponents, it sees only public information.
REFERENCE: dict[str, Callable[..., Move]] = {
    "random": game.careful,
    "greedy": game.careful,
    "careful": game.OPPONENTS["search"],
    "search": partial(game.searching, 4, 6),
}


def play(player: Player, setup: Setup) -> tuple[Contest, str]:
    contest, moves = Contest(setup), []
    while not contest.done:
        moves.append(answer_of(player(contest.match.public())))
        contest.step(moves[-1])
    return contest, script_of(moves)


def reference_game(setup: Setup) -> Solution:
    contest, script = play(REFERENCE[setup.opponent], setup)
    if not contest.turns:
        raise TaskError("spec gives the player no turn; add tiles to spec.deck")
    return Solution(int(contest.grade().metrics["margin"]), script)


def solve(setup: Setup) -> Solution:
    if (found := reference_game(setup)).optimum <= 0:
        raise TaskError(
            f"spec gives the reference player no win (its margin is {found.optimum}); "
            f"use {game.KIND_V2}, which takes any deal"
        )
    return found


def reasoning_traces(setup: Setup) -> Iterator[ReasoningTrace]:
    """Plays greedily, since the reference player's estimates follow from nothing in the prompt."""
    contest = Contest(setup)

    def turn() -> ReasoningTrace:
        position = contest.match.public()
        yield from trace.standing_lines(position)
        best = yield from trace.one_turn_steps(position)
        yield f"If the game ended there, the best would be {trace.move_name(best)}."
        contest.step(answer_of(best))
        return answer_of(best)

    while not contest.done:
        yield turn()


def _most_points_now(position: Position, ties: Ties) -> Move:
    return max(ties(position.moves()), key=partial(points_now, position))


def _with_random_ties(player: Callable[..., Move], setup: Setup, rng: Random) -> str:
    return play(partial(player, ties=partial(sorted, key=lambda _: rng.random())), setup)[1]


def guess(setup: Setup, rng: Random) -> str:
    """Legal moves."""
    return play(lambda position: rng.choice(position.moves()), setup)[1]


def canonical(setup: Setup) -> str:
    """The start tile is its own mirror image. Without the opponent, no deal is in two splits."""
    decks = "".join(setup.deck), "".join(MIRROR_IMAGES.get(each, each) for each in setup.deck)
    return f"{setup.first} {min(decks)}"


def _scene(contest: Contest, *notes: str) -> Scene:
    """Of the tiles to come, it shows only the one in hand."""
    position, (mine, theirs) = contest.match.position, contest.scores
    scores = f"With all scored now: P0 {mine}, P1 {theirs}. Tiles left: {len(position.hand)}."
    return position_scene(position, ["hand"], notes=[*notes, scores])


def picture(task: Task[Setup], attempt: Attempt | None) -> Scene:
    """Without an attempt, the end of the reference player's game."""
    script = submissions_in(attempt.submission if attempt else task.answer)
    contest = Contest(task.problem)
    played(contest, script)
    return _scene(contest, _COLOURS)


MAKER = Maker[Setup](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda setup, _: 1 + sum(len(setup.deck) > most for most in TILES_BY_DIFFICULTY),
    baselines={
        "greedy player": Randomised(partial(_with_random_ties, game.greedy)),
        "most points now": Randomised(partial(_with_random_ties, _most_points_now)),
        "reference player, other ties": Randomised(
            lambda setup, rng: _with_random_ties(REFERENCE[setup.opponent], setup, rng)
        ),
    },
    guess=guess,
    picture=picture,
    turns=Turns(
        lambda _, contest: _scene(contest, _COLOURS), reasoning_traces, render, figure=_scene
    ),
    views=Views(prompt, lambda it: [_scene(Contest(it))], lambda it: len(it.deck), [ADJACENCY]),
)
MAKER_V2 = replace(MAKER, solve=reference_game)


def propose(parameters: Mapping[str, Any], seed: int, _: int) -> Any:
    """No deal is chosen by how anyone fares in it."""
    rng = Random(seed)
    deal = {"deck": rng.sample(PILE, parameters["tiles"]), "first": int(rng.random() < 0.5)}
    return deal | {name: parameters[name] for name in ("opponent", "lapses") if name in parameters}


def game_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    sampler = RejectionSampler(partial(propose, parameters), batch=16)
    return level_stratum(game.KIND_V2, number, sampler, ())
