"""Cheap ways to drive. One that finds no way says that there is none."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from gridplan._grading.json_text import dumps
from gridplan._kinds.streets.drive import Drive
from gridplan._kinds.streets.shared import Segment
from gridplan_builder._tasks.maker import Policy, Randomised
from gridplan_builder._tasks.search import (
    Search,
    SearchProblem,
    beam_search,
    best_first_search,
    greedy_walk,
    random_walk,
    with_random_ties,
)
from ..routing import NOWHERE, fastest_path, legal_moves

ARRIVED = NOWHERE, NOWHERE
"""Follows every segment into the goal, since the searches take one goal state."""
METRES_A_SECOND = 6


def _moves(drive: Drive, state: Segment) -> Iterator[tuple[Segment, int]]:
    if state[1] == drive.goal:
        yield ARRIVED, 0
    elif state != ARRIVED:
        yield from legal_moves(drive, state)


def _seconds_left(drive: Drive, state: Segment) -> float:
    """As the crow flies."""
    junctions = drive.town.junctions
    here = drive.goal if state == ARRIVED else state[1]
    return math.dist(junctions[here], junctions[drive.goal]) / METRES_A_SECOND


def _answer(states: list[Segment] | None) -> str:
    path = [here for _, here in states[:-1]] if states and states[-1] == ARRIVED else None
    return dumps({"path": path})


def _walk(search: Search[Segment], drive: Drive, rng: Random) -> str:
    problem = SearchProblem(
        (NOWHERE, drive.start),
        ARRIVED,
        lambda state: [following for following, _ in _moves(drive, state)],
        lambda state, _: _seconds_left(drive, state),
    )
    return _answer(search(with_random_ties(problem, rng)))


def _beam(width: int, drive: Drive, rng: Random) -> str:
    moves, estimate = partial(_moves, drive), partial(_seconds_left, drive)
    return _answer(beam_search((NOWHERE, drive.start), ARRIVED, moves, estimate, width, rng))


def guess(drive: Drive, rng: Random) -> str:
    return _walk(partial(random_walk, rng=rng), drive, rng)


def _on_a_wrong_map(drive: Drive, **changes: Any) -> str:
    """`changes` replace fields of the town."""
    return dumps({"path": fastest_path(replace(drive, town=replace(drive.town, **changes)))})


def _all_two_way(drive: Drive) -> str:
    seconds = drive.town.seconds
    reverse = {(there, here): time for (here, there), time in seconds.items()}
    return _on_a_wrong_map(drive, seconds={**reverse, **seconds})


def _in_metres(drive: Drive) -> str:
    town = drive.town
    metres = {way: round(math.dist(*map(town.junctions.__getitem__, way))) for way in town.seconds}
    return _on_a_wrong_map(drive, seconds=metres)


SEARCHES = "beam of 3", "beam of 10"
BASELINES: dict[str, Policy[Drive]] = {
    "nearest first": Randomised(partial(_walk, greedy_walk)),
    "greedy best-first": Randomised(partial(_walk, best_first_search)),
    "shortest in metres": _in_metres,
    "ignore one-way streets": _all_two_way,
    "ignore banned turns": partial(_on_a_wrong_map, banned=frozenset()),
    "ignore closures": lambda drive: _on_a_wrong_map(replace(drive, closed=frozenset())),
    "beam of 3": Randomised(partial(_beam, 3)),
    "beam of 10": Randomised(partial(_beam, 10)),
    "always impossible": lambda _: _answer(None),
}
