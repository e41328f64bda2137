"""`carcassonne-game-v1`: its reference player, baselines and pictures."""

from collections.abc import Iterator
from functools import lru_cache, partial
from random import Random

from gridplan import TaskError
from gridplan._data.views import ADJACENCY
from gridplan._grading.games import played, script_of, submissions_in
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.game.players import (
    OPPONENTS,
    Choice,
    Player,
    legal_moves,
    searching,
)
from gridplan._kinds.carcassonne.game.rules import Contest, Setup
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.tiles import tile_of
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._kinds.carcassonne.base.baselines import points_now
from gridplan_builder._kinds.carcassonne.base.canonical import MIRROR_IMAGES
from gridplan_builder._kinds.carcassonne.base.picture import board_faces
from gridplan_builder._kinds.carcassonne.base.solver import Move
from gridplan_builder._kinds.carcassonne.game.prompt import prompt, render
from gridplan_builder._kinds.carcassonne.shared.board_picture import Shown, board_scene
from gridplan_builder._kinds.carcassonne.shared.tile_picture import tile_face
from gridplan_builder._tasks.maker import Attempt, Maker, Solution, Turns, Views

TILES_BY_DIFFICULTY = (6, 12, 24, 48)

# A stronger player for each opponent. Like the opponents, it sees only public information.
REFERENCE: dict[str, Player] = {
    "random": OPPONENTS["careful"],
    "greedy": OPPONENTS["careful"],
    "careful": OPPONENTS["search"],
    "search": partial(searching, 4, 6),
}


# A sampler plays a game to judge it, and then wants its script.
@lru_cache(maxsize=4)
def play(player: Player, setup: Setup) -> tuple[Contest, str]:
    contest, moves = Contest(setup), []
    while not contest.done:
        moves.append(Move(*player(contest.match.public())).submission())
        contest.step(moves[-1])
    return contest, script_of(moves)


def solve(setup: Setup) -> Solution:
    contest, script = play(REFERENCE[setup.opponent], setup)
    if not (result := contest.grade()).success or not contest.turns:
        raise TaskError(
            f"spec gives the reference player no win ({result.detail}), so it may be unfair; "
            "shuffle spec.deck, or choose another opponent"
        )
    return Solution(int(result.metrics["margin"]), script)


def remarks(setup: Setup) -> Iterator[str]:
    contest, player = Contest(setup), REFERENCE[setup.opponent]
    while not contest.done:
        position = contest.match.public()
        moves, move = legal_moves(position), Move(*player(position))
        margin = position.margins(move.change)[move.meeple]
        yield (
            f"I have {len(moves)} legal moves. If the game ended at once, the best would give me a "
            f"margin of {max(each.rating for each in moves)}, and mine {margin}. I choose it by an "
            "estimate of later points and spare meeples, which proves nothing."
        )
        contest.step(move.submission())


def _most_points_now(position: Position) -> Choice:
    return max(legal_moves(position), key=lambda move: points_now(position, Move(*move)))


def _script(player: Player, setup: Setup) -> str:
    return play(player, setup)[1]


def guess(setup: Setup, rng: Random) -> str:
    """Legal moves."""
    return _script(lambda position: rng.choice(legal_moves(position)), setup)


def canonical(setup: Setup) -> str:
    """The start tile is its own mirror image. Without the opponent, no deal is in two splits."""
    decks = "".join(setup.deck), "".join(MIRROR_IMAGES.get(each, each) for each in setup.deck)
    return f"{setup.first} {min(decks)}"


def _scene(contest: Contest) -> Scene:
    """Of the tiles to come, it shows only the one in hand."""
    position, (mine, theirs) = contest.match.position, contest.scores
    tray = [Shown("hand", tile_face(tile_of(letter, 0))) for letter in position.hand[:1]]
    notes = [f"With all scored now: P0 {mine}, P1 {theirs}. Tiles left: {len(position.hand)}."]
    return board_scene(position.board.layout, board_faces(position), tray, notes)


def picture(task: Task[Setup], attempt: Attempt | None) -> Scene:
    """Without an attempt, the end of the reference player's game."""
    script = submissions_in(attempt.submission if attempt else task.answer)
    contest = Contest(task.problem)
    played(contest, script)
    return _scene(contest)


MAKER = Maker[Setup](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda setup, _: 1 + sum(len(setup.deck) > most for most in TILES_BY_DIFFICULTY),
    baselines={
        "greedy player": partial(_script, OPPONENTS["greedy"]),
        "most points now": partial(_script, _most_points_now),
    },
    guess=guess,
    picture=picture,
    turns=Turns(lambda _, contest: _scene(contest), remarks, render, figure=_scene),
    views=Views(prompt, lambda it: [_scene(Contest(it))], lambda it: len(it.deck), [ADJACENCY]),
)
