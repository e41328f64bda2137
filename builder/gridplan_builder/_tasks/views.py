"""A task as text, coordinates, an adjacency list or pictures. Only its prompt changes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gridplan import GridplanError, TaskError
from gridplan._data.views import IMAGE, IMAGES, TEXT, VIEWS, stored_image
from gridplan._grading.episodes import Episode
from gridplan._grading.grading import Row, read_task
from gridplan_builder._drawing.raster import most_cells, to_image
from gridplan_builder._tasks.maker import maker_of
from gridplan_schema._validation import brief, unknown

MAX_CELLS = 256 * 256
"""An adjacency list of so many cells runs to a million tokens."""

_NO_FORM = "has no such form"


class Observation(NamedTuple):
    text: str
    images: Sequence[Any] = ()


def present(row: Row, view: str) -> dict[str, Any]:
    """The row with its prompt in `view`. `image` adds `images`, a list of Pillow images.

    Raises `TaskError` if the task has no legible form in that view.
    """
    if fault := view_fault(row, checked_view(view)):
        raise TaskError(f"row {brief(row.get('id'))} has no {view} view: {fault}")
    problem, maker = read_task(row).problem, maker_of(row["kind"])
    text = maker.views.prompt(problem, view) if maker.views else maker.prompt(problem)
    before = list(row.get("prompt") or ())[:-1]
    shown = {name: value for name, value in row.items() if name != IMAGES}
    shown["prompt"] = [*before, {"role": "user", "content": text}]
    if maker.views and view == IMAGE:
        shown[IMAGES] = list(map(to_image, maker.views.figures(problem)))
    return shown


def stored_rows(rows: Sequence[Row], view: str, skip: bool) -> list[dict[str, Any]]:
    """Presented, with their pictures as PNG. `skip` leaves out those that cannot be."""
    shown = [present(row, view) for row in rows if not (skip and view_fault(row, view))]
    for row in shown if view == IMAGE else ():
        row[IMAGES] = list(map(stored_image, row[IMAGES]))
    return shown


def checked_view(view: str) -> str:
    if view not in VIEWS:
        raise GridplanError(unknown("view", view, VIEWS))
    return view


def kind_fault(kind: str, view: str) -> str | None:
    """Why no task of a kind has this view."""
    views = maker_of(kind).views
    if view != TEXT and (views is None or view in views.lacks):
        return f"{kind} {_NO_FORM}"
    return None


def view_fault(row: Row, view: str) -> str | None:
    """Why a task has no legible form in this view."""
    problem = read_task(row).problem
    if view == TEXT or not (views := maker_of(row["kind"]).views) or view in views.lacks:
        return kind_fault(row["kind"], view)
    if (cells := views.cells(problem)) > MAX_CELLS:
        return f"the map has {cells:,} cells, and a view takes up to {MAX_CELLS:,}"
    if view == IMAGE:
        for scene in views.figures(problem):
            side, most = max(len(scene.squares), len(scene.squares[0])), most_cells(scene)
            if side > most:
                return f"the map is {side} cells across, and a legible picture holds {most}"
    return None


class Gaps:
    """The parts of a selection that have no legible form in a view, told in a few lines."""

    def __init__(self, view: str) -> None:
        self._view = view
        self._found: dict[tuple[str, str], tuple[str, set[int]]] = {}

    def add(self, subset: str, tier: str, difficulty: int, fault: str) -> None:
        # Sizes differ from task to task, and the first will do for them all.
        key = f"{subset}/{tier}", fault if fault.endswith(_NO_FORM) else ""
        self._found.setdefault(key, (fault, set()))[1].add(difficulty)

    def __bool__(self) -> bool:
        return bool(self._found)

    def __str__(self) -> str:
        lines = (
            f"{place}, difficulty {', '.join(map(str, sorted(levels)))}: {fault}"
            for (place, _), (fault, levels) in self._found.items()
        )
        return "\n  ".join([f"These have no {self._view} view:", *lines])

    def refusal(self, *, can_skip: bool) -> GridplanError:
        skip = ", or leave these out with --skip-unviewable" * can_skip
        return GridplanError(f"{self}\nChoose another view or other tiers and difficulties{skip}.")


class ViewedEpisode(Episode):
    """An episode whose observations can be had in a view. The rules' own text stays in
    `messages`, and only the replies count for the grade."""

    def __init__(self, row: Row, view: str, *, thinking: bool = False) -> None:
        super().__init__(row, thinking=thinking)
        self._view, self._turns = view, maker_of(row["kind"]).turns

    def observe(self, reply: object) -> Observation | None:
        """`step`, in the view."""
        if (seen := self.step(reply)) is None:
            return None
        if self._view == TEXT or self._turns is None:
            return Observation(seen)
        images = [to_image(self._turns.figure(self._game))] if self._view == IMAGE else []
        return Observation(self._turns.retold(self._game, seen, self._view), images)
