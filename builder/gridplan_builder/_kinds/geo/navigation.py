"""`navigation-v1`: its solver, prompt, baselines, picture and sampler."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from heapq import heappop, heappush
from itertools import pairwise
from random import Random
from typing import Any

from gridplan import TaskError
from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.json_text import dumps
from gridplan._grading.rules import Task
from gridplan._kinds.geo import navigation
from gridplan._kinds.geo.navigation import Navigation
from gridplan._kinds.geo.shared.grid import STRAIGHT, Grid
from gridplan._kinds.geo.shared.ground import Ground
from gridplan_builder._drawing.scene import PLACE, WALL_FILL, Line, Marker, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Solution
from gridplan_builder._tasks.search import SearchProblem, TooLarge, greedy_walk, random_walk
from .shared.canonical import ground_form
from .shared.grid_picture import end_markers, ground_scene, ground_views, with_paths
from .shared.grid_search import costs_to, links, on_grid
from .shared.random_maps import PACE, covered_ground, far_cells, open_distance
from .shared.reasoning import ESSAY
from .shared.text import cell_text, closing_text, ground_text

TICKS_BY_DIFFICULTY = (11, 15, 19, 24)
CHARGER = "#0e8a8a"
_NAMES = {step: name for name, step in navigation.COMPASS.items()}

MAX_EFFORT = 2_000_000

Pose = tuple[Cell, int]
Labels = list[tuple[int, float]]
"""Pairs of a tick and a charge. None is both earlier and better charged than another."""


@lru_cache(maxsize=2)
def _bounds(ground: Ground, goal: Cell) -> tuple[Mapping[Pose, int], Mapping[Cell, float]]:
    """The fewest ticks to the goal with no battery or patrol, and the least energy for moves."""
    moves, headings = links(ground), navigation.HEADINGS[ground.grid.neighbours]
    ticks = {(goal, heading): 0 for heading in range(len(headings))}
    queue = deque(ticks)
    while queue:
        at, heading = pose = queue.popleft()
        behind = at[0] - headings[heading][0], at[1] - headings[heading][1]
        earlier = [(at, (heading + 1) % len(headings)), (at, (heading - 1) % len(headings))]
        if at in moves.get(behind, ()):
            earlier.append((behind, heading))
        for each in earlier:
            if each not in ticks:
                ticks[each] = ticks[pose] + 1
                queue.append(each)
    return ticks, costs_to(ground, goal)


def fastest(problem: Navigation, max_effort: int = MAX_EFFORT) -> str | None:
    """The actions of a fastest plan, or `None`. Raises `TaskError` past `max_effort`."""
    ground, start, facing, goal, battery, patrols = problem
    moves, headings = links(ground), navigation.HEADINGS[ground.grid.neighbours]
    ticks_left, energy_left = _bounds(ground, goal)
    period = math.lcm(*map(len, patrols))
    labels_at: dict[tuple[Cell, int, int], Labels] = {}
    # The deeper of two equally promising plans comes first, as it is nearer to the goal.
    frontier = [(0, 0, -battery.capacity, start, facing, "")]
    effort = 0
    while frontier:
        _, _, deficit, here, heading, actions = heappop(frontier)
        if here == goal:
            return actions
        tick, charge = len(actions), -deficit
        labels = labels_at.setdefault((here, heading, tick % period), [])
        effort += 4 + len(labels) // 4 + len(patrols) // 2 + tick // 16
        if effort > max_effort:
            raise TooLarge(max_effort, "steps")
        if tick == navigation.MAX_ACTIONS:
            raise TooLarge(navigation.MAX_ACTIONS, "ticks")
        if any(then <= tick and held >= charge for then, held in labels):
            continue
        labels.append((tick, charge))
        options = []
        ahead = here[0] + headings[heading][0], here[1] + headings[heading][1]
        if ahead in moves[here] and not problem.collision(tick + 1, here, ahead):
            options.append(("F", ahead, heading, charge - moves[here][ahead]))
        if not problem.collision(tick + 1, here, here):
            options.append(("W", here, heading, battery.after_waiting(here, charge)))
            for action, turn in navigation.TURNS.items():
                turned = (heading + turn) % len(headings)
                options.append((action, here, turned, charge - battery.turn))
        for action, there, turned, left in options:
            if navigation.is_exhausted(left) or (bound := ticks_left.get((there, turned))) is None:
                continue
            # Missing energy takes waits, which come on top of the moves and turns.
            if (missing := energy_left[there] - left - 2 * TOLERANCE) > 0:
                if not (battery.recharge and battery.chargers):
                    continue
                bound += math.ceil(min(missing / battery.recharge, navigation.MAX_ACTIONS))
            heappush(frontier, (tick + 1 + bound, bound, -left, there, turned, actions + action))
    return None


def solution(actions: str) -> Solution:
    return Solution(len(actions), dumps({"actions": actions, "cost": len(actions)}))


def solve(problem: Navigation) -> Solution:
    if (actions := fastest(problem)) is None:
        raise TaskError(
            "spec.goal cannot be reached; add charge to spec.battery or remove a wall or a patrol"
        )
    return solution(actions)


def _facing(problem: Navigation) -> Cell:
    return navigation.HEADINGS[problem.ground.grid.neighbours][problem.heading]


def _cells(cells: Sequence[Cell]) -> str:
    return ", ".join(map(cell_text, cells))


def prompt(problem: Navigation, view: str = TEXT) -> str:
    battery, neighbours = problem.battery, problem.ground.grid.neighbours
    compass = ", ".join(_NAMES[step] for step in navigation.HEADINGS[neighbours])
    charging = (
        f"Waiting on a charger adds {battery.recharge} a tick, up to the capacity; no other "
        f"action charges. The chargers are at {_cells(sorted(battery.chargers))}."
        if battery.chargers
        else "There are no chargers."
    )
    patrols = [
        "Each moving obstacle repeats a loop of cells for ever: it is on the first at tick 0, on "
        "the second at tick 1, and so on, and after the last it is on the first again.",
        *(f"Obstacle {n}: {_cells(loop)}" for n, loop in enumerate(problem.patrols, 1)),
        "The robot and the obstacles move at the same time: the robot's n-th action takes it from "
        "tick n - 1 to tick n. It collides, and fails, if after any action it is on the same cell "
        "as an obstacle, or if it and an obstacle exchange cells during one. Nothing else is a "
        "collision, and obstacles do not count as walls or hinder each other.",
    ]
    return "\n\n".join([
        f"Drive a robot from {cell_text(problem.start)}, where it faces "
        f"{_NAMES[_facing(problem)]} at tick 0, to the goal {cell_text(problem.goal)} in the "
        "fewest ticks. It may arrive facing any way.",
        *ground_text(problem.ground, view),
        f"Clockwise, the headings are {compass}; north is towards row 0 and west "
        "towards column 0. "
        "Every action takes one tick:\n"
        "- F moves one cell forward, and uses as much energy as the move costs.\n"
        f"- L turns {360 // neighbours} degrees anticlockwise on the spot and R "
        f"{360 // neighbours} degrees clockwise. Each uses {battery.turn} energy.\n"
        "- W waits, and uses none.\n"
        f"The battery starts full, at its capacity of {battery.capacity}. It may reach 0 but never "
        f"fall below that (by more than 0.000001). {charging}",
        "\n".join(patrols) if problem.patrols else "There are no moving obstacles.",
        closing_text(
            '{"actions": "LETTERS", "cost": number}',
            "LETTERS is one string of F, L, R and W that ends with the robot on the goal, and "
            '"cost" is its number of letters, not the energy used. Any fastest plan is accepted.',
        ),
    ])  # fmt: skip


def canonical(problem: Navigation) -> str:
    """The heading is written as the cell ahead, which turns with the map."""
    (row, column), (down, right), battery = problem.start, _facing(problem), problem.battery
    marks = [
        (row, column, 0),
        (row + down, column + right, 1),
        (*problem.goal, 2),
        *((*at, 3) for at in battery.chargers),
        *((*at, 4, len(loop), tick) for loop in problem.patrols for tick, at in enumerate(loop)),
    ]
    return ground_form(problem.ground, (battery.capacity, battery.turn, battery.recharge), marks)


def _following(problem: Navigation, path: Sequence[Cell]) -> str:
    """The turns and moves along a path, with no waits."""
    headings = navigation.HEADINGS[problem.ground.grid.neighbours]
    heading = problem.heading
    actions = ""
    for here, there in pairwise(path):
        wanted = headings.index((there[0] - here[0], there[1] - here[1]))
        right, left = (wanted - heading) % len(headings), (heading - wanted) % len(headings)
        actions += ("R" * right if right <= left else "L" * left) + "F"
        heading = wanted
    return dumps({"actions": actions})


def _graph(problem: Navigation) -> SearchProblem[Cell]:
    return on_grid(problem.ground.grid, problem.start, problem.goal)


def without_patrols(problem: Navigation) -> Navigation:
    return problem._replace(patrols=())


def without_battery(problem: Navigation) -> Navigation:
    return problem._replace(battery=problem.battery._replace(capacity=math.inf))


def _planned_for(relaxed: Navigation) -> str | None:
    with suppress(TaskError):
        return dumps({"actions": fastest(relaxed) or ""})
    return None


def _markers(problem: Navigation) -> list[Marker]:
    return [
        *(Marker(at, CHARGER, "+") for at in sorted(problem.battery.chargers)),
        *(Marker(loop[0], PLACE, f"O{n}") for n, loop in enumerate(problem.patrols, 1)),
        *end_markers(problem.start, problem.goal),
    ]


def picture(task: Task[Navigation], attempt: Attempt | None) -> Scene:
    problem, battery = task.problem, task.problem.battery
    notes = [
        f"S faces {_NAMES[_facing(problem)]}; battery {battery.capacity}; a turn uses "
        f"{battery.turn}; a wait on + adds {battery.recharge}",
        *(f"O{n} loops through {_cells(loop)}" for n, loop in enumerate(problem.patrols, 1)),
    ]
    scene = ground_scene(problem.ground, _markers(problem), notes)
    loops = (Line([*loop, loop[0]], WALL_FILL, 0.04) for loop in problem.patrols)
    scene = replace(scene, shapes=[*scene.shapes, *loops])
    return with_paths(scene, task, attempt, partial(navigation.cells_visited, problem))


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda _, best: 1 + bisect_left(TICKS_BY_DIFFICULTY, best.optimum),
    baselines={
        "head for the goal": lambda problem: _following(problem, greedy_walk(_graph(problem))),
        "ignore moving obstacles": lambda problem: _planned_for(without_patrols(problem)),
        "ignore battery": lambda problem: _planned_for(without_battery(problem)),
    },
    guess=lambda problem, rng: _following(problem, random_walk(_graph(problem), rng)),
    picture=picture,
    views=ground_views(prompt, _markers),
    essay=ESSAY,
)


# The sampler.

SAMPLING_EFFORT = 40_000
SIZES = ((4, 4, 1), (5, 4, 2), (7, 4, 3), (7, 8, 4), (9, 8, 5))


def _patrol(rng: Random, grid: Grid, through: Cell) -> list[Cell]:
    """Back and forth along a line of up to four cells, from a random phase."""
    line, (down, right) = [through], rng.choice(STRAIGHT)
    for _ in range(2):
        while len(line) < 4 and grid.is_free(at := (line[-1][0] + down, line[-1][1] + right)):
            line.append(at)
        line, down, right = line[::-1], -down, -right
    loop = line + line[-2:0:-1]
    phase = rng.randrange(len(loop))
    return loop[phase:] + loop[:phase]


def propose(seed: int, difficulty: int) -> Any:
    rng, (side, neighbours, count) = Random(seed), SIZES[difficulty - 1]
    grid, spec = covered_ground(rng, side, neighbours)
    if (ends := far_cells(rng, grid, side + side // 4)) is None:
        return None
    start, goal = ends
    direct = open_distance(grid, start, goal)
    between: Sequence[Cell] = [
        at
        for at in grid.free_cells()
        if at not in ends
        and open_distance(grid, start, at) + open_distance(grid, at, goal) <= direct + 2
    ]
    if len(between) < count + 2:
        return None
    patrols = [_patrol(rng, grid, at) for at in rng.sample(between, count)]
    if any(loop[0] == start or len(loop) == 1 for loop in patrols):
        return None
    battery = {
        "capacity": round(direct * PACE * rng.uniform(0.8, 1.2)),
        "turn": 1,
        "recharge": rng.randint(3, 6),
        "chargers": sorted(map(list, rng.sample(between, 2 + (side > 5)))),
    }
    return spec | {
        "start": list(start),
        "heading": rng.choice(list(navigation.COMPASS)[:: 8 // neighbours]),
        "goal": list(goal),
        "battery": battery,
        "patrols": [list(map(list, loop)) for loop in patrols],
    }


def solve_if_both_limits_matter(problem: Navigation) -> Solution | None:
    """The solution, if the battery and the patrols each add to its ticks."""
    with suppress(TaskError):
        no_patrols = fastest(without_patrols(problem), SAMPLING_EFFORT)
        actions = no_patrols and fastest(problem, SAMPLING_EFFORT)
        if no_patrols and actions and len(no_patrols) < len(actions):
            no_battery = fastest(without_battery(problem), SAMPLING_EFFORT) or actions
            return solution(actions) if len(no_battery) < len(actions) else None
    return None


# No baseline solves a task in which both limits matter, so this sampler needs no filters.
_SAMPLER = RejectionSampler(propose, solve=solve_if_both_limits_matter, batch=64)
STRATA = [Stratum(navigation.KIND, difficulty, _SAMPLER) for difficulty in DIFFICULTIES]
