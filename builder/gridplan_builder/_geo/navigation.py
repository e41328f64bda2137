"""`navigation-v1`: its answer, prompt, lazy policies and picture."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from random import Random

from gridplan._answers import Cell
from gridplan._errors import TaskError
from gridplan._json import dumps
from gridplan._kinds.geo.navigation import COMPASS, HEADINGS, Drive, read_actions, track
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo import paths
from gridplan_builder._geo.driving import fastest
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_picture import end_markers, with_paths
from gridplan_builder._geo.grounds import description, ground_form, ground_scene
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import INK, WALL, Line, Marker, Scene

TICKS_BY_DIFFICULTY = (11, 15, 19, 24)
CHARGER = "#0e8a8a"
_NAMES = {step: name for name, step in COMPASS.items()}


def solution(actions: str) -> Solution:
    return Solution(len(actions), dumps({"actions": actions, "cost": len(actions)}))


def solve(drive: Drive) -> Solution:
    if (actions := fastest(drive)) is None:
        raise TaskError(
            "spec.goal cannot be reached; add charge to spec.battery or remove a wall or a patrol"
        )
    return solution(actions)


def _facing(drive: Drive) -> Cell:
    return HEADINGS[drive.ground.grid.neighbours][drive.heading]


def _cells(cells: Sequence[Cell]) -> str:
    return ", ".join(map(text.cell_text, cells))


def prompt(drive: Drive) -> str:
    battery, neighbours = drive.battery, drive.ground.grid.neighbours
    compass = ", ".join(_NAMES[step] for step in HEADINGS[neighbours])
    charging = (
        f"Waiting on a charger adds {battery.recharge} a tick, up to the capacity; no other "
        f"action charges. The chargers are at {_cells(sorted(battery.chargers))}."
        if battery.chargers
        else "There are no chargers."
    )
    patrols = [
        "Each moving obstacle repeats a loop of cells for ever: it is on the first at tick 0, on "
        "the second at tick 1, and so on, and after the last it is on the first again.",
        *(f"Obstacle {n}: {_cells(loop)}" for n, loop in enumerate(drive.patrols, 1)),
        "The robot and the obstacles move at the same time: the robot's n-th action takes it from "
        "tick n - 1 to tick n. It collides, and fails, if after any action it is on the same cell "
        "as an obstacle, or if it and an obstacle exchange cells during one. Nothing else is a "
        "collision, and obstacles do not count as walls or hinder each other.",
    ]
    return "\n\n".join([
        f"Drive a robot from {text.cell_text(drive.start)}, where it faces "
        f"{_NAMES[_facing(drive)]} at tick 0, to the goal {text.cell_text(drive.goal)} in the "
        "fewest ticks. It may arrive facing any way.",
        *description(drive.ground),
        f"Clockwise, the headings are {compass}; north is towards row 0 and west "
        "towards column 0. "
        "Every action takes one tick:\n"
        "- F moves one cell forward, and uses as much energy as the move costs.\n"
        f"- L turns {360 // neighbours} degrees anticlockwise on the spot and R "
        f"{360 // neighbours} degrees clockwise. Each uses {battery.turn} energy.\n"
        "- W waits, and uses none.\n"
        f"The battery starts full, at its capacity of {battery.capacity}. It may reach 0 but never "
        f"fall below that (by more than 0.000001). {charging}",
        "\n".join(patrols) if drive.patrols else "There are no moving obstacles.",
        text.closing(
            '{"actions": "LETTERS", "cost": number}',
            "LETTERS is one string of F, L, R and W that ends with the robot on the goal, and "
            '"cost" is its number of letters, not the energy used. Any fastest plan is accepted.',
        ),
    ])  # fmt: skip


def canonical(drive: Drive) -> str:
    """The heading is written as the cell ahead, which turns with the map."""
    (row, column), (down, right), battery = drive.start, _facing(drive), drive.battery
    marks = [
        (row, column, 0),
        (row + down, column + right, 1),
        (*drive.goal, 2),
        *((*at, 3) for at in battery.chargers),
        *((*at, 4, len(loop), tick) for loop in drive.patrols for tick, at in enumerate(loop)),
    ]
    return ground_form(drive.ground, battery[:3], marks)


def _following(drive: Drive, path: Sequence[Cell]) -> str:
    """The turns and moves along a path, with no waits."""
    headings, heading, actions = HEADINGS[drive.ground.grid.neighbours], drive.heading, ""
    for here, there in pairwise(path):
        wanted = headings.index((there[0] - here[0], there[1] - here[1]))
        right, left = (wanted - heading) % len(headings), (heading - wanted) % len(headings)
        actions += ("R" * right if right <= left else "L" * left) + "F"
        heading = wanted
    return dumps({"actions": actions})


def head_for_the_goal(drive: Drive) -> str:
    return _following(drive, paths.head_for_goal(drive.ground.grid, drive.start, drive.goal))


def without_patrols(drive: Drive) -> Drive:
    return drive._replace(patrols=())


def without_battery(drive: Drive) -> Drive:
    return drive._replace(battery=drive.battery._replace(capacity=math.inf))


def _planned_for(relaxed: Drive) -> str | None:
    with suppress(TaskError):
        return dumps({"actions": fastest(relaxed) or ""})
    return None


def guess(drive: Drive, rng: Random) -> str:
    return _following(drive, paths.wander(drive.start, drive.goal, drive.ground.grid.steps, rng))


def picture(task: Task[Drive], attempt: Attempt | None) -> Scene:
    drive, battery = task.problem, task.problem.battery
    markers = [
        *(Marker(at, CHARGER, "+") for at in sorted(battery.chargers)),
        *(Marker(loop[0], INK, f"O{n}") for n, loop in enumerate(drive.patrols, 1)),
        *end_markers(drive.start, drive.goal),
    ]
    notes = [
        f"S faces {_NAMES[_facing(drive)]}; battery {battery.capacity}; a turn uses "
        f"{battery.turn}; a wait on + adds {battery.recharge}",
        *(f"O{n} loops through {_cells(loop)}" for n, loop in enumerate(drive.patrols, 1)),
    ]
    scene = ground_scene(drive.ground, markers, notes)
    beats = (Line([*loop, loop[0]], WALL, 0.04) for loop in drive.patrols)
    return with_paths(
        replace(scene, shapes=[*scene.shapes, *beats]),
        drive.ground.grid,
        task.answer,
        attempt,
        lambda answer: list(track(drive, read_actions(answer))),
    )


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda _, best: 1 + bisect_left(TICKS_BY_DIFFICULTY, best.optimum),
    shortcuts={
        "head for the goal": head_for_the_goal,
        "ignore moving obstacles": lambda drive: _planned_for(without_patrols(drive)),
        "ignore battery": lambda drive: _planned_for(without_battery(drive)),
    },
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
