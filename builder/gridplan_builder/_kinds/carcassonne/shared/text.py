"""What the Carcassonne kinds share in their prompts, answers and baselines."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from gridplan._data.views import ADJACENCY, IMAGE
from gridplan._grading.answers import Cell
from gridplan._grading.grading import Row, read_task
from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.shared.layout import ANY, ROTATIONS, STEPS, Layout, Placement
from gridplan._kinds.carcassonne.shared.rubric import values_of
from gridplan._kinds.carcassonne.shared.tiles import cell_text
from gridplan_builder._tasks.maker import SplitBaseline

PLACING = (
    "Cells are (row,col); rows grow south and columns east. A tile's edges are four letters for "
    "its N, E, S and W sides: C city, R road, F field. Rotation is 0, 90, 180 or 270 degrees "
    "clockwise: at 90 the N side faces E. A tile goes on an open cell (an empty one that shares a "
    "side with a tile), and each of its sides that touches a tile must match that tile's side."
)
EXPLAIN = (
    "Briefly explain your strategy, your rotation and how the terrain matches. Then answer in "
    "this form:"
)
PICTURE = (
    "The picture shows the board, north up, with its rows and columns numbered and its open cells "
    "in pale grey. Below it lies each tile to be played, at rotation 0. Brown is city, a white "
    "line road and green field."
)


def board_text(layout: Layout, tiles: Mapping[Cell, str], view: str) -> str:
    """`tiles` holds each placed tile's description. The views text and coordinates are the same."""
    open_cells = "Open cells: " + " ".join(map(cell_text, sorted(layout.open)))
    if view == IMAGE:
        return f"{PICTURE}\n{open_cells}"

    def line(row: int, column: int) -> str:
        around = {side: (row + r, column + c) for side, (r, c) in zip("NESW", STEPS, strict=True)}
        links = [f"{side} {cell_text(at)}" for side, at in around.items() if at in tiles]
        own = f"{cell_text((row, column))} {tiles[row, column]}"
        return f"{own} -> {', '.join(links) or 'none'}" if view == ADJACENCY else own

    linked = ", and after the arrow the tiles that touch its sides" if view == ADJACENCY else ""
    title = f"The board, each tile as it lies{linked}:"
    return "\n".join((title, *(line(*cell) for cell in sorted(tiles)), open_cells))


ESSAY = (
    "I checked terrain matching on every side: city meets city, road meets road and field meets "
    "field. I tried each rotation, 90 degrees clockwise at a time. My strategy is to maximise the "
    "score and block the opponent, so this is the best of the alternatives."
)


def submission(placement: Iterable[object], **more: object) -> str:
    return json.dumps(dict(zip(("row", "col", "rotation"), placement, strict=True)) | more)


def chance(optimum: Any) -> float:
    """The share of legal moves that are best."""
    values = values_of(optimum)
    return values.count(optimum["best"]) / len(values)


def anywhere(layout: Layout, rng: Random) -> Placement:
    """An open cell and a rotation, whether or not the tile fits there."""
    return *rng.choice(sorted(layout.open)), rng.choice(ROTATIONS)


def spellings(placement: Sequence[int], distinct: Sequence[int]) -> list[Placement]:
    """The placement at every equivalent rotation. `distinct` lists the rotations that differ."""
    row, column, rotation = placement
    return [(row, column, same) for same in range(rotation, 360, 90 * len(distinct))]


def split_baselines(
    successes: Callable[[Task[Any]], Iterable[Hashable]],
) -> dict[str, SplitBaseline]:
    """`successes` gives every answer that solves a task, in every spelling of its move."""

    def random_legal_move(rows: Sequence[Row], _train: Sequence[Row]) -> list[float]:
        return [chance(json.loads(row["optimum"])) for row in rows]

    def best_fixed_answer(rows: Sequence[Row], _train: Sequence[Row]) -> list[float]:
        """The one answer that solves the most of these tasks."""
        solving = [list(successes(read_task(row))) for row in rows]
        commonest = Counter(answer for each in solving for answer in each).most_common(1)
        return [float(commonest[0][0] in each) for each in solving]

    return {"random legal move": random_legal_move, "best fixed answer": best_fixed_answer}


M = TypeVar("M")


def favourites(moves: Sequence[M], rank: Callable[[M], Any]) -> list[M]:
    """The moves that rank highest."""
    ranks = list(map(rank, moves))
    top = max(ranks)
    return [move for move, own in zip(moves, ranks, strict=True) if own == top]


def neighbours(layout: Layout, row: int, column: int) -> int:
    return 4 - layout.open[row, column].count(ANY)
