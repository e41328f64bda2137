"""Grids and the paths on them as scenes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

from gridplan._grading.answers import Cell, Malformed, read_object
from gridplan._grading.rules import P, Task
from gridplan._kinds.geo.shared.grid import FREE, WALL, Grid, Matrix, path_of
from gridplan._kinds.geo.shared.ground import Ground
from gridplan_builder._drawing.scene import (
    FAILURE,
    FREE_FILL,
    GOAL,
    START,
    WALL_FILL,
    Label,
    Marker,
    Scene,
    Square,
    blend,
)
from gridplan_builder._tasks.maker import Attempt, Views
from .text import Layers, ground_layers, slope_limits

T = TypeVar("T")
Reader = Callable[[Mapping[str, Any]], Sequence[Cell]]
"""Reads the cells that an answer visits, one for each move. It may raise `Malformed`."""

SHADE = "#b8a46a"

MAX_LABELLED_CELLS = 1024


def squares(
    grid: Grid, values: Matrix | None = None, shade: str = SHADE, form: str = ".4g"
) -> list[list[Square]]:
    """Walls and free cells, the latter labelled with `values` and darker where those are high."""
    wall, free = Square(WALL_FILL, WALL), Square(FREE_FILL, FREE)
    if values is None:
        return [[wall if letter == WALL else free for letter in row] for row in grid.rows]
    shown = {values[row][column] for row, column in grid.free_cells()}
    low, high = min(shown), max(shown)

    def square(value: float) -> Square:
        share, text = (value - low) / (high - low or 1), format(value, form)
        # A terminal has room for three characters; a longer number is shown as a shade.
        glyph = text if len(text) <= 3 else ".:-=+*%@"[round(share * 7)]
        return Square(blend(FREE_FILL, shade, share), glyph, text)

    known = {value: square(value) for value in shown}
    return [
        [wall if letter == WALL else known[value] for letter, value in zip(*row, strict=True)]
        for row in zip(grid.rows, values, strict=True)
    ]


def grid_views(
    prompt: Callable[[P, str], str], parts: Callable[[P], tuple[Grid, Layers, Sequence[Marker]]]
) -> Views[P]:
    """A picture for each layer, as the text has a table for each, with all of its digits."""

    def figures(problem: P) -> list[Scene]:
        grid, layers, markers = parts(problem)
        tables: list[Matrix | None] = [*layers.values()]
        return [Scene(squares(grid, each, form=""), markers=markers) for each in tables or [None]]

    return Views(prompt, figures, lambda problem: sum(map(len, parts(problem)[0].rows)))


def ground_views(
    prompt: Callable[[P, str], str], markers: Callable[[P], Sequence[Marker]]
) -> Views[P]:
    """For a kind whose problems have a `ground`."""

    def parts(problem: Any) -> tuple[Grid, Layers, Sequence[Marker]]:
        return problem.ground.grid, ground_layers(problem.ground), markers(problem)

    return grid_views(prompt, parts)


def end_markers(start: Cell, goal: Cell) -> list[Marker]:
    return [Marker(start, START, "S"), Marker(goal, GOAL, "G")]


def read_attempt(attempt: Attempt | None, read: Callable[[Mapping[str, Any]], T]) -> T | None:
    """What `read` finds in the attempt's answer, or `None` if there is none or it is malformed."""
    try:
        return read(read_object(attempt.submission)) if attempt else None
    except Malformed:
        return None


def stops_early(attempt: Attempt | None) -> bool:
    return attempt is not None and attempt.grade.verdict in ("illegal", "incomplete")


def up_to_illegal_move(path: Sequence[T], attempt: Attempt | None) -> Sequence[T]:
    if attempt and attempt.grade.verdict == "illegal":
        return path[: int(attempt.grade.metrics["failed_step"]) + 1]
    return path


def drawn_path(scene: Scene, path: Sequence[Cell], attempt: Attempt | None) -> list[Cell]:
    """The path through its failing move, with a cell far off the grid drawn just past the edge."""
    height, width = len(scene.squares), len(scene.squares[0])
    cells = up_to_illegal_move(path, attempt)
    return [(min(max(row, -1), height), min(max(column, -1), width)) for row, column in cells]


def with_paths(
    scene: Scene, task: Task[Any], attempt: Attempt | None, read: Reader = path_of
) -> Scene:
    """`scene` with the row's answer, the attempt's path and the place where that fails."""
    with suppress(Malformed):  # The answer may be that there is no path.
        scene = replace(scene, optimal=[read(read_object(task.answer))])
    if not (path := read_attempt(attempt, read)):
        return scene
    return with_walk(scene, drawn_path(scene, path, attempt), stops_early(attempt))


def with_walk(scene: Scene, plan: Sequence[Cell], failed: bool) -> Scene:
    """A step that is taken again in the same direction would not show, so it gets a count."""
    again = {step: n for step, n in Counter(pairwise(plan)).items() if n > 1 and step[0] != step[1]}
    counts = [
        Marker(
            ((here[0] + there[0]) / 2, (here[1] + there[1]) / 2), FAILURE, f"x{min(n, 99)}", 0.22
        )
        for (here, there), n in again.items()
    ]
    return replace(
        scene,
        plan=[plan],
        directed=True,
        failure=plan[-1] if failed else None,
        markers=[*counts, *scene.markers],
        notes=[*scene.notes, *["x2: a step that the reply takes twice"] * bool(again)],
    )


def ground_scene(ground: Ground, markers: Sequence[Marker], notes: Sequence[str]) -> Scene:
    grid, terrain, elevation = ground.grid, ground.terrain, ground.elevation
    legend, labels = [f"{grid.neighbours} neighbours"], []
    if elevation:
        legend.append(
            f"numbers: height in metres; model {elevation.model}; "
            f"cells of {elevation.east_west} by {elevation.north_south} m"
        )
        legend += slope_limits(elevation)
    if terrain:
        legend.append(f"{'small ' if elevation else ''}numbers: terrain cost ({terrain.charge})")
        if terrain.penalties:
            extras = (f"{cost} adds {extra}" for cost, extra in terrain.penalties.items())
            legend.append("crossing into " + ", ".join(extras))
    if terrain and elevation and grid.height * grid.width <= MAX_LABELLED_CELLS:
        labels = [
            Label((row + 0.33, column), f"{terrain.cost[row][column]:.4g}", 0.2)
            for row, column in grid.free_cells()
        ]
    values = elevation.metres if elevation else terrain.cost if terrain else None
    return Scene(squares(grid, values), labels, markers=markers, notes=[*legend, *notes])
