"""`carcassonne-edges-v1`."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from gridplan._kinds.carcassonne.edges import Puzzle, rotations_of, scored_moves
from gridplan._kinds.carcassonne.layout import Placement
from gridplan._rules import Task
from gridplan_builder._carcassonne import canonical, moves, picture, policies, prompts
from gridplan_builder._carcassonne.policies import Scored
from gridplan_builder._makers import Maker, Solution

KIND = "carcassonne-edges-v1"
MOST_TILES_BY_DIFFICULTY = (4, 5, 8, 16)
SHORTCUTS = {
    "most neighbours": policies.most_neighbours,
    "richest single side": policies.richest_side,
    "richest open cell": policies.richest_cell,
}


def solve(puzzle: Puzzle) -> Solution:
    scored = scored_moves(puzzle)
    *placement, best = max(scored, key=lambda move: move[3])
    return Solution({"best": best, "moves": scored}, moves.submission(placement, score=best))


def following(choose: Callable[[Puzzle, Scored], Scored], puzzle: Puzzle) -> str:
    return moves.submission(choose(puzzle, scored_moves(puzzle))[0][:3])


def guess(puzzle: Puzzle, rng: Random) -> str:
    return moves.submission(moves.anywhere(puzzle.layout, rng))


def successes(task: Task[Puzzle]) -> Iterator[Placement]:
    for *placement, score in task.optimum["moves"]:
        if score == task.optimum["best"]:
            yield from moves.spellings(placement, rotations_of(task.problem.hand))


def difficulty(puzzle: Puzzle, _solution: Solution) -> int:
    return 1 + bisect_left(MOST_TILES_BY_DIFFICULTY, len(puzzle.layout.edges))


MAKER = Maker(
    solve=solve,
    prompt=prompts.of_puzzle,
    canonical=canonical.of_puzzle,
    difficulty=difficulty,
    shortcuts={name: partial(following, choose) for name, choose in SHORTCUTS.items()},
    guess=guess,
    picture=picture.of_puzzle,
    surveys=moves.surveys(successes),
    essay=moves.ESSAY,
)
