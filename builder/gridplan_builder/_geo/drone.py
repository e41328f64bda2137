"""The maker of `drone-v1`."""

from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from gridplan._errors import TaskError
from gridplan._kinds.geo.drone import MOVES, Flight, Position, energy
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo import paths
from gridplan_builder._geo.drone_picture import picture
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.lattice import Costs, Lattice, ahead, counting_moves, only_towards
from gridplan_builder._geo.raster_form import raster_form
from gridplan_builder._geo.search import greedy_walk
from gridplan_builder._makers import Maker, Solution

KIND = "drone-v1"


def airspace(flight: Flight) -> NDArray[np.bool_]:
    """Where the drone may be, by row, column and layer: the grader's `fault` for all at once."""
    ground = np.array(flight.ground, float)[..., None]
    allowed: NDArray[np.bool_] = flight.clears(np.array(flight.altitudes, float), ground)
    for zone in flight.zones:
        allowed[tuple(slice(low, high + 1) for low, high in zip(*zone, strict=True))] = False
    return allowed


def move_costs(flight: Flight) -> Costs:
    allowed, layers = airspace(flight), range(len(flight.altitudes))
    return {
        move: np.where(
            allowed & beyond, [flight.move_cost(each, each + move[2]) for each in layers], np.inf
        )
        for move, beyond in zip(MOVES, ahead(allowed, MOVES), strict=True)
    }


def try_solving(flight: Flight) -> Solution | None:
    path = Lattice(move_costs(flight)).path(flight.start, flight.goal)
    return None if path is None else paths.solution(path, energy(flight, path))


def solve(flight: Flight) -> Solution:
    if best := try_solving(flight):
        return best
    raise TaskError(
        "spec has no flight from the start to the goal; add a higher layer or shrink a no-fly zone"
    )


def prompt(flight: Flight) -> str:
    height, width, _ = flight.shape
    layers = (
        f"- layer {index}: altitude {altitude} m; a level move costs {cost}"
        for index, (altitude, cost) in enumerate(
            zip(flight.altitudes, flight.move_costs, strict=True)
        )
    )
    zones = [
        f"- zone {number}: rows {low[0]} to {high[0]}, columns {low[1]} to {high[1]}, "
        f"layers {low[2]} to {high[2]}"
        for number, (low, high) in enumerate(flight.zones, 1)
    ]
    banned = "The drone may never be inside a no-fly zone. Each range includes both its ends:"
    parts = (
        f"Find the drone flight of least energy from the start {text.cell_text(flight.start)} to "
        f"the goal {text.cell_text(flight.goal)} over a grid of {height} rows and {width} columns. "
        f"{text.CELLS} The drone's position is [row, column, layer].",
        f"Height of the ground in metres:\n{text.table(flight.ground)}",
        "\n".join(["The layers, with altitudes on the same scale as the ground:", *layers]),
        "A level move changes the row or the column by 1, never both, and stays in its layer. "
        "A vertical move stays over its cell and changes the layer by 1: going up costs "
        f"{flight.climb_cost} and going down costs {flight.descent_cost}. There are no other "
        "moves, and the drone may not leave the grid or the layers. At every position, the "
        "layer's altitude minus the height of the ground in that cell must be at least the "
        f"clearance of {flight.clearance} m.",
        "\n".join([banned, *zones]) if zones else "There are no no-fly zones.",
        "A flight's energy is the sum of its moves' costs. Any flight of least energy is accepted. "
        + text.ROUNDING,
        text.closing(
            '{"path": [[row, column, layer], [row, column, layer], ...], "cost": number}',
            '"path" lists every position in order, from the start to the goal, both included. '
            '"cost" is its energy.',
        ),
    )
    return "\n\n".join(parts)


def canonical(flight: Flight) -> str:
    """Ground, clearance and zones count only through the positions that they leave open."""
    open_layers = airspace(flight) @ (1 << np.arange(len(flight.altitudes)))
    rules = flight.move_costs, flight.climb_cost, flight.descent_cost
    # Between ends in one layer a flight climbs as often as it descends.
    reversible = flight.start[2] == flight.goal[2] or flight.climb_cost == flight.descent_cost
    ends = flight.start, flight.goal
    return raster_form(rules, open_layers > 0, [open_layers], ends, reversible)


def _steps(flight: Flight, at: Position) -> list[Position]:
    near = ((at[0] + down, at[1] + right, at[2] + up) for down, right, up in MOVES)
    return [each for each in near if not flight.fault(each)]


def _best(flight: Flight, costs: Costs) -> str:
    return paths.submission(Lattice(costs).path(flight.start, flight.goal), flight.start)


def head_for_the_goal(flight: Flight) -> str:
    nearness = paths.squared_distance(flight.goal)
    path = greedy_walk(flight.start, flight.goal, lambda at: _steps(flight, at), nearness)
    return paths.submission(path, flight.start)


def never_turn_away(flight: Flight) -> str:
    return _best(flight, only_towards(move_costs(flight), flight.start, flight.goal))


def ignore_zones(flight: Flight) -> str | None:
    return _best(flight, move_costs(replace(flight, zones=()))) if flight.zones else None


def ignore_height(flight: Flight) -> str:
    return _best(flight, move_costs(replace(flight, clearance=-np.inf)))


def stay_low(flight: Flight) -> str:
    """Climbs as seldom as it can, whatever the detour."""
    return _best(flight, move_costs(replace(flight, climb_cost=1e12)))


def over_the_top(flight: Flight) -> str:
    """Makes its level moves in the top layer wherever it can."""
    costs = (1e12,) * (len(flight.altitudes) - 1) + flight.move_costs[-1:]
    return _best(flight, move_costs(replace(flight, move_costs=costs)))


def guess(flight: Flight, rng: Random) -> str:
    path = paths.wander(flight.start, flight.goal, lambda at: _steps(flight, at), rng)
    return paths.submission(path, flight.start)


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=paths.difficulty_by_moves,
    shortcuts={
        "head for the goal": head_for_the_goal,
        "ignore height": ignore_height,
        "over the top": over_the_top,
        "stay low": stay_low,
        "ignore no-fly zones": ignore_zones,
        "never turn away": never_turn_away,
        "fewest steps": lambda flight: _best(flight, counting_moves(move_costs(flight))),
    },
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
