"""`drone-v1`: the flight of least energy through altitude layers, clear of ground and zones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, field, integer, items
from gridplan._grading.rules import Illegal, Task
from gridplan_schema._validation import brief
from .shared import rubric
from .shared.grid import FREE, Grid, Matrix, named, parse_matrix
from .shared.ground import Values
from .shared.rubric import Outcome, Scope, geo_rules, plan_outcome

KIND = "drone-v1"

Position = tuple[int, int, int]
"""Row, column and layer."""

MOVES = ((-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1))
# A gap that equals the clearance on paper must not miss it by the rounding of a subtraction.
_HEIGHT_SLACK = 1e-9
_SCOPE = Scope(
    (
        rubric.HEIGHT,
        ("altitude", "layer"),
        ("clearance",),
        ("no-fly", "no fly", "airspace", "zone"),
        ("energy",),
    ),
    rubric.WEIGHTED_SEARCH,
)


class Zone(NamedTuple):
    """A box of positions, both corners included."""

    low: Position
    high: Position


@dataclass(frozen=True, slots=True)
class Drone:
    ground: Matrix
    altitudes: tuple[float, ...]
    move_costs: tuple[float, ...]
    climb_cost: float
    descent_cost: float
    clearance: float
    zones: tuple[Zone, ...]
    start: Position
    goal: Position

    @property
    def shape(self) -> Position:
        return len(self.ground), len(self.ground[0]), len(self.altitudes)

    def clears(self, altitude: Values, ground: Values) -> Values:
        return altitude - ground >= self.clearance - _HEIGHT_SLACK

    def move_cost(self, layer: int, to_layer: int) -> float:
        if to_layer == layer:
            return self.move_costs[layer]
        return self.climb_cost if to_layer > layer else self.descent_cost

    def position_error(self, at: Position) -> str | None:
        """Why the drone may not be at a position."""
        (row, column, layer), (height, width, layers) = at, self.shape
        if not (0 <= row < height and 0 <= column < width and 0 <= layer < layers):
            return f"is outside the {height} rows, {width} columns and {layers} layers"
        altitude, ground = self.altitudes[layer], self.ground[row][column]
        if not self.clears(altitude, ground):
            return f"is at {altitude} m over ground of {ground} m, without {self.clearance} m clear"
        for number, (low, high) in enumerate(self.zones, 1):
            if (
                low[0] <= row <= high[0]
                and low[1] <= column <= high[1]
                and low[2] <= layer <= high[2]
            ):
                return f"is inside no-fly zone {number}"
        return None


def _named(at: Position) -> str:
    return f"{named(at)}, layer {at[2]}"


def parse(spec: Any) -> Drone:
    ground, layers = spec["ground"], spec["layers"]
    parse_matrix(Grid((FREE * len(ground[0]),) * len(ground)), ground, "spec.ground")
    for index, (below, above) in enumerate(pairwise(layers), 1):
        if above["altitude"] <= below["altitude"]:
            raise TaskError(
                f"spec.layers[{index}].altitude is {above['altitude']}, no higher than the layer "
                "before it; list the layers from the lowest up"
            )
    problem = Drone(
        ground,
        tuple(layer["altitude"] for layer in layers),
        tuple(layer["move_cost"] for layer in layers),
        spec["climb_cost"],
        spec["descent_cost"],
        spec["clearance"],
        tuple(Zone(tuple(zone["from"]), tuple(zone["to"])) for zone in spec.get("no_fly", ())),
        tuple(spec["start"]),
        tuple(spec["goal"]),
    )
    for index, zone in enumerate(problem.zones):
        if not all(
            low <= high < size for low, high, size in zip(*zone, problem.shape, strict=True)
        ):
            raise TaskError(
                f"spec.no_fly[{index}] runs from {list(zone.low)} to {list(zone.high)}; 'from' "
                f"must not exceed 'to', nor 'to' exceed {[size - 1 for size in problem.shape]}"
            )
    for name, at in (("start", problem.start), ("goal", problem.goal)):
        if reason := problem.position_error(at):
            raise TaskError(f"spec.{name} is {list(at)}, which {reason}; move it")
    return problem


def read_positions(answer: Mapping[str, Any]) -> list[Position]:
    name, path = "a position of path", []
    for each in items(field(answer, "path"), "path"):
        if not isinstance(each, list) or len(each) != 3:
            raise Malformed(f"{name} is {brief(each)}, not [row, column, layer]")
        path.append((integer(each[0], name), integer(each[1], name), integer(each[2], name)))
    if not path:
        raise Malformed("path is empty; it must begin with the start position")
    return path


def energy(problem: Drone, path: Sequence[Position]) -> float:
    """The sum of the moves' costs. Raises `Illegal` at the first move that breaks a rule."""
    if path[0] != problem.start:
        raise Illegal(
            f"the path begins at {_named(path[0])}, not at the start, {_named(problem.start)}"
        )
    total = 0.0
    for move, (here, there) in enumerate(pairwise(path), 1):
        if (there[0] - here[0], there[1] - here[1], there[2] - here[2]) not in MOVES:
            raise Illegal(
                f"move {move} goes from {_named(here)} to {_named(there)}, "
                "which is not one row, one column or one layer away",
                move,
            )
        if reason := problem.position_error(there):
            raise Illegal(f"move {move} goes to {_named(there)}, which {reason}", move)
        total += problem.move_cost(here[2], there[2])
    return total


def replay(task: Task[Drone], answer: Mapping[str, Any]) -> Outcome:
    path = read_positions(answer)
    cost = energy(task.problem, path)
    if path[-1] != task.problem.goal:
        return Outcome("incomplete", f"the path ends at {_named(path[-1])}, not at the goal")
    return plan_outcome(task, answer, cost, read_positions)


RULES = geo_rules(KIND, parse, replay, lambda _: _SCOPE)
