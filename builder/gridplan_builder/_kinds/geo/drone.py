"""`drone-v1`: its solver, prompt, baselines, picture and sampler."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell, read_object
from gridplan._grading.rules import Task
from gridplan._kinds.geo.drone import KIND, MOVES, Drone, Position, Zone, energy, read_positions
from gridplan._kinds.geo.shared.grid import FREE, Grid
from gridplan_builder._drawing.scene import FAILURE, Label, Line, Scene, Shape
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, Solution
from gridplan_builder._tasks.search import SearchProblem, greedy_walk
from .shared import grid_search
from .shared.canonical import raster_form
from .shared.grid_picture import end_markers, squares, with_paths
from .shared.grid_search import Costs, GridGraph
from .shared.jacksboro import jacksboro_share, jacksboro_window
from .shared.random_maps import Spec, between, facing_cells, side_by_side
from .shared.reasoning import ESSAY
from .shared.text import ROUNDING, cell_text, cells_text, closing_text, matrix_text

MAX_LISTED = 8
PROHIBITIVE = 1e12
"""A cost that a flight pays as seldom as it can, whatever the detour."""


def airspace(problem: Drone) -> NDArray[np.bool_]:
    """Where the drone may be, by row, column and layer. It mirrors `Drone.position_error`."""
    ground = np.array(problem.ground, float)[..., None]
    allowed: NDArray[np.bool_] = problem.clears(np.array(problem.altitudes, float), ground)
    for zone in problem.zones:
        allowed[tuple(slice(low, high + 1) for low, high in zip(*zone, strict=True))] = False
    return allowed


def flight_costs(problem: Drone) -> Costs:
    allowed, layers = airspace(problem), range(len(problem.altitudes))
    return {
        move: np.where(
            allowed & beyond, [problem.move_cost(each, each + move[2]) for each in layers], np.inf
        )
        for move, beyond in zip(MOVES, grid_search.shifted(allowed, MOVES), strict=True)
    }


def try_solving(problem: Drone) -> Solution | None:
    path = GridGraph(flight_costs(problem)).path(problem.start, problem.goal)
    return None if path is None else grid_search.path_solution(path, energy(problem, path))


solve = grid_search.or_refuse(
    try_solving,
    "spec has no flight from the start to the goal; add a higher layer or shrink a no-fly zone",
)


def prompt(problem: Drone) -> str:
    height, width, _ = problem.shape
    layers = (
        f"- layer {index}: altitude {altitude} m; a level move costs {cost}"
        for index, (altitude, cost) in enumerate(
            zip(problem.altitudes, problem.move_costs, strict=True)
        )
    )
    zones = [
        f"- zone {number}: rows {low[0]} to {high[0]}, columns {low[1]} to {high[1]}, "
        f"layers {low[2]} to {high[2]}"
        for number, (low, high) in enumerate(problem.zones, 1)
    ]
    banned = "The drone may never be inside a no-fly zone. Each range includes both its ends:"
    parts = (
        f"Find the drone flight of least energy from the start {cell_text(problem.start)} to "
        f"the goal {cell_text(problem.goal)} over a grid of {height} rows and {width} columns. "
        f"{cells_text(TEXT)} The drone's position is [row, column, layer].",
        f"Height of the ground in metres:\n{matrix_text(problem.ground)}",
        "\n".join(["The layers, with altitudes on the same scale as the ground:", *layers]),
        "A level move changes the row or the column by 1, never both, and stays in its layer. "
        "A vertical move stays over its cell and changes the layer by 1: going up costs "
        f"{problem.climb_cost} and going down costs {problem.descent_cost}. There are no other "
        "moves, and the drone may not leave the grid or the layers. At every position, the "
        "layer's altitude minus the height of the ground in that cell must be at least the "
        f"clearance of {problem.clearance} m.",
        "\n".join([banned, *zones]) if zones else "There are no no-fly zones.",
        "A flight's energy is the sum of its moves' costs. Any flight of least energy is accepted. "
        + ROUNDING,
        closing_text(
            '{"path": [[row, column, layer], [row, column, layer], ...], "cost": number}',
            '"path" lists every position in order, from the start to the goal, both included. '
            '"cost" is its energy.',
        ),
    )
    return "\n\n".join(parts)


def canonical(problem: Drone) -> str:
    """Only the allowed positions matter, not the ground, clearance or zones that define them."""
    open_layers = airspace(problem) @ (1 << np.arange(len(problem.altitudes)))
    rules = problem.move_costs, problem.climb_cost, problem.descent_cost
    # Between ends in one layer a flight climbs as often as it descends.
    reversible = problem.start[2] == problem.goal[2] or problem.climb_cost == problem.descent_cost
    ends = problem.start, problem.goal
    return raster_form(rules, open_layers > 0, [open_layers], ends, reversible)


def _graph(problem: Drone) -> SearchProblem[Position]:
    def neighbours(at: Position) -> list[Position]:
        near = ((at[0] + down, at[1] + right, at[2] + up) for down, right, up in MOVES)
        return [each for each in near if not problem.position_error(each)]

    return SearchProblem(problem.start, problem.goal, neighbours, grid_search.squared_distance)


def _best(problem: Drone, costs: Costs) -> str:
    return grid_search.cheapest_submission(costs, problem.start, problem.goal)


def _best_if(problem: Drone, **changes: Any) -> str:
    return _best(problem, flight_costs(replace(problem, **changes)))


def never_turn_away(problem: Drone) -> str:
    costs = grid_search.only_towards(flight_costs(problem), problem.start, problem.goal)
    return _best(problem, costs)


def fly_high(problem: Drone) -> str:
    """Makes its level moves in the top layer wherever it can."""
    costs = (PROHIBITIVE,) * (len(problem.altitudes) - 1) + problem.move_costs[-1:]
    return _best_if(problem, move_costs=costs)


def _cells(answer: Mapping[str, Any]) -> list[Cell]:
    return [(row, column) for row, column, _ in read_positions(answer)]


def _outline(number: int, zone: Zone) -> list[Shape]:
    top, left = zone.low[0] - 0.45, zone.low[1] - 0.45
    bottom, right = zone.high[0] + 0.45, zone.high[1] + 0.45
    corners = [(top, left), (top, right), (bottom, right), (bottom, left), (top, left)]
    return [
        Line(corners, FAILURE, 0.04),
        Label((bottom - 0.15, right - 0.2), f"Z{number}", 0.22, FAILURE),
    ]


def _profile(path: Sequence[Position]) -> str:
    """The layers of a flight, each with the cell over which the drone enters it."""
    firsts = [next(run) for _, run in groupby(path, lambda at: at[2])]
    listed = [f"{layer} at [{row}, {column}]" for row, column, layer in firsts[:MAX_LISTED]]
    return ", ".join(listed) + (", ..." if len(firsts) > MAX_LISTED else "")


def picture(task: Task[Drone], attempt: Attempt | None) -> Scene:
    problem = task.problem
    grid = Grid((FREE * problem.shape[1],) * problem.shape[0])
    notes = [
        f"numbers: ground in metres; clearance {problem.clearance} m",
        "layers at " + ", ".join(map(str, problem.altitudes)) + " m",
        "level moves cost " + ", ".join(map(str, problem.move_costs))
        + f"; up {problem.climb_cost}, down {problem.descent_cost}",
        *(
            f"Z{number}: no-fly from {list(zone.low)} to {list(zone.high)}"
            for number, zone in enumerate(problem.zones[:MAX_LISTED], 1)
        ),
        f"optimal layers: {_profile(read_positions(read_object(task.answer)))}",
    ]  # fmt: skip
    scene = Scene(
        squares(grid, problem.ground),
        [shape for each in enumerate(problem.zones, 1) for shape in _outline(*each)],
        markers=end_markers(problem.start[:2], problem.goal[:2]),
    )
    scene = with_paths(scene, task, attempt, _cells)
    if attempt and scene.plan:
        flown = read_positions(read_object(attempt.submission))[: len(scene.plan[0])]
        notes.append(f"reply's layers: {_profile(flown)}")
    return replace(scene, notes=notes)


FILTERS: Mapping[str, Policy[Drone]] = {
    "head for the goal": grid_search.path_baseline(_graph, greedy_walk),
    "ignore height": partial(_best_if, clearance=-np.inf),
    "over the top": fly_high,
    "stay low": partial(_best_if, climb_cost=PROHIBITIVE),
    "ignore no-fly zones": lambda problem: _best_if(problem, zones=()) if problem.zones else None,
    "never turn away": never_turn_away,
    "fewest steps": lambda problem: _best(problem, grid_search.unit_costs(flight_costs(problem))),
}

MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=grid_search.difficulty_by_moves,
    baselines=FILTERS,
    guess=partial(grid_search.path_guess, _graph),
    picture=picture,
    essay=ESSAY,
)


# The sampler.

SIZES = (5, 6, 8, 10, 12)
LAYERS = (3, 3, 4, 4, 5)

ENDS_TRIED = 12
MIN_GAP = 15


def flight_spec(
    rng: Random, ground: Sequence[Sequence[int]], layers: int, zones: int
) -> Spec | None:
    """The start and the goal are in the lowest layer. Only the top one clears the ridge between."""
    size, clearance = len(ground), rng.choice((20, 25, 30, 40, 50))
    grid = Grid((FREE * size,) * size)

    def floor(ends: tuple[Cell, Cell]) -> int:
        return max(ground[row][column] for row, column in ends)

    def ridge(ends: tuple[Cell, Cell]) -> int:
        return max(ground[row][column] for row, column in between(*ends)) - floor(ends)

    drawn = [pair for _ in range(ENDS_TRIED) if (pair := facing_cells(rng, grid))]
    ends = max(drawn, key=ridge)
    lowest = (floor(ends) + clearance + 4) // 5 * 5
    gap = ((floor(ends) + ridge(ends) + clearance - lowest) // (5 * (layers - 1)) + 1) * 5
    boxes = [box for _ in range(zones) if (box := _zone(rng, size, layers, *ends))]
    if not boxes or gap < MIN_GAP:
        return None
    # The lowest layer is the most expensive. Any other may be the cheapest, so no fixed rule wins.
    costs = [rng.randint(7, 10), *rng.sample(range(1, 7), layers - 1)]
    return {
        "ground": ground,
        "layers": [
            {"altitude": lowest + gap * index, "move_cost": cost}
            for index, cost in enumerate(costs)
        ],
        "clearance": clearance,
        "climb_cost": rng.randint(2, 6),
        "descent_cost": rng.randint(1, 3),
        "no_fly": boxes,
        "start": [*ends[0], 0],
        "goal": [*ends[1], 0],
    }


def _zone(rng: Random, size: int, layers: int, start: Cell, goal: Cell) -> Spec | None:
    """A box across the line between the ends, unless it would hold one of them."""
    along = rng.uniform(0.25, 0.75)
    reach = (size // 3, 0) if side_by_side(start, goal) else (0, size // 3)
    low, high = [], []
    for first, last, most in zip(start, goal, reach, strict=True):
        middle = int(first + along * (last - first) + 0.5)
        low.append(max(0, middle - rng.randint(min(most, 1), most)))
        high.append(min(size - 1, middle + rng.randint(min(most, 1), max(most, 1))))
    floor, ceiling = rng.choice((0, 1)), layers - rng.choice((1, 2))
    for row, column in (start, goal):
        if low[0] <= row <= high[0] and low[1] <= column <= high[1]:
            return None
    return {"from": [*low, floor], "to": [*high, ceiling]}


def propose(seed: int, difficulty: int) -> Spec | None:
    rng = Random(seed)
    # Every other cell, so that a small window holds both ridges and valleys.
    ground = jacksboro_window(rng, jacksboro_share(seed), SIZES[difficulty - 1], stride=2)
    return flight_spec(rng, ground, LAYERS[difficulty - 1], zones=(difficulty + 1) // 2)


_SAMPLER = RejectionSampler(
    propose, partial(grid_search.is_hard_path, KIND, FILTERS), jacksboro_share, try_solving
)
STRATA = [Stratum(KIND, difficulty, _SAMPLER) for difficulty in DIFFICULTIES]
