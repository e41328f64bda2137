"""A drone's airspace as a scene: the ground from above, with zones and the layers of flights."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from gridplan._answers import Cell, field, read_object
from gridplan._kinds.geo.drone import Flight, Position, Zone, read_positions
from gridplan._kinds.geo.grid import FREE, Grid
from gridplan._rules import Task
from gridplan_builder._geo.grid_picture import end_markers, squares, with_paths
from gridplan_builder._makers import Attempt
from gridplan_builder._pictures.scene import FAILURE, Label, Line, Scene, Shape

MOST_LISTED = 8


def _positions(answer: Mapping[str, Any]) -> list[Position]:
    return read_positions(field(answer, "path"))


def _cells(answer: Mapping[str, Any]) -> list[Cell]:
    return [(row, column) for row, column, _ in _positions(answer)]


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
    listed = [f"{layer} at [{row}, {column}]" for row, column, layer in firsts[:MOST_LISTED]]
    return ", ".join(listed) + (", ..." if len(firsts) > MOST_LISTED else "")


def picture(task: Task[Flight], attempt: Attempt | None) -> Scene:
    flight = task.problem
    grid = Grid((FREE * flight.shape[1],) * flight.shape[0])
    notes = [
        f"numbers: ground in metres; clearance {flight.clearance} m",
        "layers at " + ", ".join(map(str, flight.altitudes)) + " m",
        "level moves cost " + ", ".join(map(str, flight.move_costs))
        + f"; up {flight.climb_cost}, down {flight.descent_cost}",
        *(
            f"Z{number}: no-fly from {list(zone.low)} to {list(zone.high)}"
            for number, zone in enumerate(flight.zones[:MOST_LISTED], 1)
        ),
        f"optimal layers: {_profile(_positions(read_object(task.answer)))}",
    ]  # fmt: skip
    scene = Scene(
        squares(grid, flight.ground),
        [shape for each in enumerate(flight.zones, 1) for shape in _outline(*each)],
        markers=end_markers(flight.start[:2], flight.goal[:2]),
    )
    scene = with_paths(scene, grid, task.answer, attempt, _cells)
    if attempt and scene.plan:
        flown = _positions(read_object(attempt.submission))[: len(scene.plan[0])]
        notes.append(f"reply's layers: {_profile(flown)}")
    return replace(scene, notes=notes)
