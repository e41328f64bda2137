"""`fog-route-v1`: its reference walk, baselines and pictures."""

from collections.abc import Iterator
from functools import partial
from random import Random

from gridplan import TaskError
from gridplan._grading.games import played, script_of, submissions_in
from gridplan._grading.rules import Task
from gridplan._kinds.fog import WALL, Fog, Walk
from gridplan_builder._drawing.scene import (
    FREE_FILL,
    GOAL,
    PLAN,
    START,
    WALL_FILL,
    Marker,
    Scene,
    Square,
    blend,
)
from gridplan_builder._kinds.fog import explorer
from gridplan_builder._kinds.fog.views import MIST, VIEWS, figure, prompt, render
from gridplan_builder._kinds.fog.walkers import WALKERS, best_walk
from gridplan_builder._kinds.route.maker import MAKER as IN_VIEW
from gridplan_builder._tasks.maker import Attempt, Maker, Solution, Turns

MOVES_BY_DIFFICULTY = (8, 24, 64, 160)


def explore(fog: Fog, order: str = "UDLR") -> tuple[Walk, list[tuple[str, int]]]:
    """The explorer's walk, to the goal or the budget's end, and its turns."""
    walk, turns = Walk(fog), []
    for turn in explorer.turns(walk.view, order):
        if walk.done:
            break
        walk.step(turn[0])
        turns.append(turn)
    return walk, turns


def solve(fog: Fog) -> Solution:
    IN_VIEW.solve(fog.board)
    walk, turns = explore(fog)
    if not walk.grade().success:
        raise TaskError(
            f"spec.max_moves is {fog.board.max_moves}, too few for an explorer who cannot see the "
            "whole board; raise it"
        )
    return Solution(len(walk.trail) - 1, script_of(moves for moves, _ in turns))


def remarks(fog: Fog) -> Iterator[str]:
    for moves, planned in explore(fog)[1]:
        part = "all of it" if len(moves) == planned else f"its first {len(moves)}"
        length = f"{planned} moves" if planned > 1 else "a single move"
        yield f"If unseen cells are free, a shortest route has {length}. I have seen {part}."


def guess(fog: Fog, rng: Random) -> str:
    return script_of(rng.choices("UDLR", k=fog.board.max_moves))


def _scene(fog: Fog, walk: Walk) -> Scene:
    """What the player has not seen shows faintly."""
    view, plain = walk.view, {False: Square(FREE_FILL, "."), True: Square(WALL_FILL, "#")}
    misty = {key: Square(blend(each.fill, MIST, 0.8), "?") for key, each in plain.items()}
    squares = [
        [(plain if (r, c) in view.seen else misty)[mark == WALL] for c, mark in enumerate(row)]
        for r, row in enumerate(fog.board.rows)
    ]
    ends = [Marker(walk.trail[0], START, "S"), Marker(view.goal, GOAL, "G")]
    here = [Marker(view.at, PLAN, "@")] if view.at not in (walk.trail[0], view.goal) else []
    plan = [walk.trail.copy()] if walk.trail[1:] else []
    return Scene(squares, plan=plan, markers=ends + here, notes=[f"Moves left: {view.moves_left}."])


def picture(task: Task[Fog], attempt: Attempt | None) -> Scene:
    """Without an attempt, the reference walk."""
    script = submissions_in(attempt.submission if attempt else task.answer)
    walk = Walk(task.problem)
    played(walk, script)
    return _scene(task.problem, walk)


MAKER = Maker[Fog](
    solve=solve,
    prompt=prompt,
    canonical=lambda fog: IN_VIEW.canonical(fog.board),
    difficulty=lambda _, best: 1 + sum(best.optimum > most for most in MOVES_BY_DIFFICULTY),
    baselines={name: partial(best_walk, walkers) for name, walkers in WALKERS.items()},
    guess=guess,
    picture=picture,
    turns=Turns(scene=_scene, remarks=remarks, render=render, figure=figure),
    views=VIEWS,
)
