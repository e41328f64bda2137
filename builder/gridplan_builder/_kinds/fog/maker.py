"""`fog-route-v1`: its views, reference walk, baselines and pictures, and the tier `fog`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, takewhile
from random import Random
from typing import Any

from gridplan import TaskError
from gridplan._data.views import ADJACENCY, COORDINATES, IMAGE, TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.games import played, script_of, submissions_in
from gridplan._grading.rules import Task
from gridplan._kinds.fog import KIND, WALL, Fog, Sighting, Walk, parse
from gridplan_builder._drawing import scene
from gridplan_builder._drawing.scene import Marker, Scene, Square
from gridplan_builder._sampling.levels import Range, in_share, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum, share_of_seed
from gridplan_builder._tasks.maker import Attempt, Maker, ReasoningTrace, Solution, Turns, Views
from gridplan_builder._tasks.worked import cell_name
from ..route.ladder import RouteLevel, route_specs
from ..route.maker import MAKER as IN_VIEW
from ..route.trace import letters_along, move_line, route_steps
from ..route.views import cell_list, linked
from . import walkers
from .walkers import WALKERS, Walker, arrives, best_walk

MIST = "#aab4be"

_NEW = "Each message lists only those that you see for the first time."
_LINES = (
    "names a cell, and then gives that cell and those to its right: # is a wall, . a free cell "
    "and G the goal."
)
# Observations stay in the prompt's view. This sentence remains because stored prompts have it.
_OR_LINES = f"A later message may instead give the new cells in lines. Such a line {_LINES}"
_NOTATIONS = {
    TEXT: f"{_NEW} A line {_LINES}",
    COORDINATES: f"{_NEW} {_OR_LINES}",
    ADJACENCY: f"{_NEW} An arrow leads from each free one to those of its neighbours that you know "
    f"to be free. {_OR_LINES}",
    IMAGE: "A picture shows all that you have seen, with rows and columns numbered: @ is you, G "
    f"the goal, a dark cell a wall, a light cell free and a grey cell with ? unseen. {_OR_LINES}",
}


def prompt(fog: Fog, view: str = TEXT) -> str:
    walk = Walk(fog)
    known = walk.view
    side = 2 * fog.sight + 1
    return "\n\n".join([
        f"Walk through fog to the goal at {cell_name(known.goal)}, on a board of "
        f"{known.height} rows and {known.width} columns. Cells are (row,column), from (0,0) at the "
        f"top left. You have {known.moves_left} moves in all, and there is a way.",
        f"From every cell that you enter, you see the square of {side}x{side} cells around you, "
        f"even behind walls. {_NOTATIONS[view]}",
        "A move is one letter and goes one cell: U up, D down, L left, R right. You succeed as "
        "soon as you enter the goal. A move into a wall or off the board is a fault: you stay, it "
        "uses up a move, and the rest of that turn is dropped. A reply with no answer in the right "
        "form also uses up a move.",
        "Each turn, give one or more moves as one string of capital letters, with no spaces or "
        "commas, between <answer> and </answer>.",
        render(walk, walk.opening, view),
    ])  # fmt: skip


def render(walk: Walk, sighting: Sighting, view: str) -> str:
    new = sighting.new_cells
    if view == TEXT or not new:
        return str(sighting)
    lines = [sighting.summary]
    free = {cell for cell, mark in walk.view.seen.items() if mark != WALL}
    if view != IMAGE:
        lines.append(f"Walls: {cell_list(cell for cell in new if cell not in free)}")
    if view == COORDINATES:
        lines.append(f"Free: {cell_list(cell for cell in new if cell in free)}")
    if view == ADJACENCY:
        lines += (linked(cell, free) for cell in new if cell in free)
    return "\n".join(lines)


def figure(walk: Walk) -> Scene:
    known = walk.view
    squares = [[Square(MIST, "?", "?")] * known.width for _ in range(known.height)]
    for (row, column), mark in known.seen.items():
        squares[row][column] = Square(scene.WALL_FILL if mark == WALL else scene.FREE_FILL)
    squares[known.goal[0]][known.goal[1]] = Square(scene.FREE_FILL)
    return Scene(
        squares, markers=[Marker(known.goal, scene.GOAL, "G"), Marker(known.at, scene.PLAN, "@")]
    )


MOVES_BY_DIFFICULTY = (8, 24, 64, 160)


def explore(fog: Fog, order: str = "UDLR") -> tuple[Walk, list[str]]:
    """The explorer's walk, to the goal or the budget's end, and its turns."""
    walk, turns = Walk(fog), []
    for turn in walkers.turns(walk.view, order):
        if walk.done:
            break
        walk.step(turn)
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
    return Solution(len(walk.trail) - 1, script_of(turns))


def reasoning_traces(fog: Fog) -> Iterator[ReasoningTrace]:
    """Explores as the reference player does, but with the ties that the written search takes."""
    walk, plan = Walk(fog), list[Cell]()
    known = walk.view

    def turn() -> ReasoningTrace:
        yield f"I am at {cell_name(known.at)} and G is {cell_name(known.goal)}."
        if plan and all(map(known.may_be_free, plan)):
            yield "No wall is on my route."
        else:
            yield "I plan as if unseen cells were free."
            plan[:] = yield from route_steps(known.at, known.goal, known.may_be_free)
        seen = list(takewhile(known.seen.__contains__, plan))
        yield "I walk the part that I have seen."
        yield from (move_line(*move) for move in pairwise(seen))
        del plan[: len(seen) - 1]
        walk.step(moves := letters_along(seen))
        return moves

    while not walk.done:
        yield turn()


def guess(fog: Fog, rng: Random) -> str:
    return script_of(rng.choices("UDLR", k=fog.board.max_moves))


def _scene(fog: Fog, walk: Walk) -> Scene:
    """What the player has not seen shows faintly."""
    view = walk.view
    plain = {False: Square(scene.FREE_FILL, "."), True: Square(scene.WALL_FILL, "#")}
    misty = {key: Square(scene.blend(each.fill, MIST, 0.8), "?") for key, each in plain.items()}
    squares = [
        [(plain if (r, c) in view.seen else misty)[mark == WALL] for c, mark in enumerate(row)]
        for r, row in enumerate(fog.board.rows)
    ]
    ends = [Marker(walk.trail[0], scene.START, "S"), Marker(view.goal, scene.GOAL, "G")]
    here = [Marker(view.at, scene.PLAN, "@")] if view.at not in (walk.trail[0], view.goal) else []
    plan = [walk.trail.copy()] if walk.trail[1:] else []
    return Scene(
        squares,
        plan=plan,
        markers=ends + here,
        notes=[f"The model's walk is orange. Moves left: {view.moves_left}."],
    )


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
    turns=Turns(scene=_scene, reasoning_traces=reasoning_traces, render=render, figure=figure),
    views=Views(prompt, lambda fog: [figure(Walk(fog))], lambda fog: len("".join(fog.board.rows))),
)

# The budget must suffice under both tie-breaking orders, so that meeting it takes no luck.
TIE_ORDERS = "UDLR", "RLDU"
# The filter that succeeds most often comes first, to reject a draw early.
FILTERS = {
    name: WALKERS[name]
    for name in ("backing walker", "best backing walker", "best wall follower", "greedy walker")
}


@dataclass(frozen=True, kw_only=True)
class FogLevel(RouteLevel):
    sight: int = 1
    turns: Range = (1, 10_000)
    slack: float = 0.05


def propose(level: FogLevel, walkers: Sequence[Walker], seed: int, _: int) -> Any:
    for spec, _optimum in route_specs(Random(seed), level):
        spec |= {"sight": level.sight, "max_moves": 20 * level.size**2}
        if not in_share(KIND, spec, seed):
            continue
        fog, needed = parse(spec), 0
        for order in TIE_ORDERS:
            walk, turns = explore(fog, order)
            needed = max(needed, len(walk.trail) - 1)
            budget = needed + max(1, int(level.slack * needed))
            fits = order != TIE_ORDERS[0] or level.turns[0] <= len(turns) <= level.turns[1]
            if not fits or arrives(walkers, replace(fog.board, max_moves=budget)):
                break
        else:
            return spec | {"max_moves": budget}
    return None


def fog_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = FogLevel(**parameters)
    filters = level.chosen(FILTERS)
    walkers = [walker for group in filters.values() for walker in group]
    sampler = RejectionSampler(
        partial(propose, level, walkers), share_of_seed=share_of_seed, batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
