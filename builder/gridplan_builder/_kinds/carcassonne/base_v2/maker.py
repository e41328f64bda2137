"""`carcassonne-base-v2`: its maker, and the cheap ways to rank the moves."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, NamedTuple

from gridplan._grading.answers import Malformed, read_object
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Illegal, Task
from gridplan._kinds.carcassonne.base_v2 import Ending, is_upper_bound
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.rubric import read_moves
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._kinds.carcassonne.base.baselines import POLICIES, own_score
from gridplan_builder._kinds.carcassonne.base.maker import MAKER as FIRST_VERSION
from gridplan_builder._kinds.carcassonne.base.maker import worked_solution
from gridplan_builder._kinds.carcassonne.base.picture import position_views
from gridplan_builder._kinds.carcassonne.base.solver import Move, one_turn
from gridplan_builder._kinds.carcassonne.base_v2.minimax import Minimax
from gridplan_builder._kinds.carcassonne.base_v2.prompt import prompt
from gridplan_builder._kinds.carcassonne.base_v2.solver import answer_of, shortlist, solve
from gridplan_builder._kinds.carcassonne.shared.moves import Policy
from gridplan_builder._tasks.maker import Attempt, Maker

Ranked = list[tuple[Any, Move]]


class Ranking(NamedTuple):
    sees: tuple[int, ...]
    """The indices in the hand of the tiles that it looks at."""
    rank: Callable[[Position, int], Ranked]
    """Takes the position with only those tiles, and the length of the shortlist."""

    def __call__(self, position: Position, count: int = 1) -> Ranked:
        """Each move with its rank, the highest first."""
        seen = position.holding(*(position.hand[each] for each in self.sees))
        return sorted(self.rank(seen, count), key=lambda each: each[0], reverse=True)

    def is_cheap(self, tiles: int) -> bool:
        """A ranking that sees every tile is the solver itself, so it is not a baseline."""
        return max(len(self.sees), self.sees[-1]) < tiles


def _by_minimax(position: Position, count: int) -> Ranked:
    return [(move.margin, move) for move in Minimax(position).moves(1, count)]


def _ignoring_opponent(position: Position, _count: int) -> Ranked:
    search = Minimax(position)
    moves = (move._replace(margin=search.margin_alone(move)) for move in one_turn(position))
    return [(move.margin, move) for move in moves]


def _greedy(policy: Policy[Position, Move]) -> Ranking:
    return Ranking((0,), lambda seen, _: [(policy(seen, move), move) for move in one_turn(seen)])


GREEDY = {name: _greedy(policy) for name, policy in POLICIES.items() if policy is not own_score}
"""The greedy rankings that the ladder uses as filters."""
SEARCHES: Mapping[str, Ranking] = {
    "best for one turn": Ranking((0,), _by_minimax),
    "best for two turns": Ranking((0, 1), _by_minimax),
    "best for three turns": Ranking((0, 1, 2), _by_minimax),
    "own tiles alone": Ranking((0, 2), _ignoring_opponent),
}


def answer_by(ranking: Ranking, count: int, position: Position) -> str:
    return answer_of(shortlist((move for _, move in ranking(position, count)), count))


def baseline_answer(ranking: Ranking, ending: Ending) -> str | None:
    cheap = ranking.is_cheap(len(ending.hand))
    return answer_by(ranking, ending.shortlist, ending) if cheap else None


def guess(ending: Ending, rng: Random) -> str:
    shuffled = sorted(one_turn(ending), key=lambda _: rng.random())
    return answer_of(shortlist(shuffled, ending.shortlist))


def picture(task: Task[Any], attempt: Attempt | None) -> Scene:
    """Of a shortlist, the first move is drawn, and the best cells are named."""
    if (count := task.problem.shortlist) == 1:
        return FIRST_VERSION.picture(task, attempt)
    if attempt:
        with suppress(Malformed, Illegal):
            first = read_moves(read_object(attempt.submission), count)[0]
            attempt = attempt._replace(submission=dumps(first))
    scene = FIRST_VERSION.picture(task, attempt)
    cells = (f"({move['row']},{move['col']})" for move in read_object(task.answer)["moves"])
    return replace(scene, notes=[*scene.notes, f"The {count} best cells: {' '.join(cells)}."])


_RANKINGS = {**{name: _greedy(policy) for name, policy in POLICIES.items()}, **SEARCHES}

MAKER = Maker[Ending](
    solve=solve,
    working=partial(worked_solution, is_bound=is_upper_bound),
    prompt=prompt,
    canonical=FIRST_VERSION.canonical,
    difficulty=lambda ending, _: min(5, 1 + len(ending.hand)),
    baselines={name: partial(baseline_answer, ranking) for name, ranking in _RANKINGS.items()},
    guess=guess,
    picture=picture,
    views=position_views(prompt),
    essay=FIRST_VERSION.essay,
)
