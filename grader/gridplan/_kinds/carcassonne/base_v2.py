"""`carcassonne-base-v2`: the last tiles of the base game, three or more, between two players.

The rules of a move are those of `carcassonne-base-v1`, on a table that may have edges. A task may
ask for a shortlist: several first moves, each on its own cell and with its margin, whose margins
add up to the most. An optimum lists margins only down to `WINDOW` below the best on their cell, and
below the last on that list, since proving how bad a bad move is takes far longer.
"""

from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.reply import Reply
from gridplan._grading.rules import Grade, Rules, Task
from .base import check, margin_of
from .base import parse as parse_position
from .shared.game import Position
from .shared.layout import Table, at
from .shared.rubric import best_by_cell, judge_move

KIND = "carcassonne-base-v2"
WINDOW = 3
MAX_TILES_ANYWHERE, MAX_EMPTY_CELLS = 4, 20


class Ending(Position):
    shortlist = 1
    """How many first moves the answer must give."""


def depth_error(tiles: int, empty_cells: int | None) -> str | None:
    if tiles > MAX_TILES_ANYWHERE and (empty_cells is None or empty_cells > MAX_EMPTY_CELLS):
        return (
            f"more than {MAX_TILES_ANYWHERE} tiles need a table with at most {MAX_EMPTY_CELLS} "
            "empty cells; give fewer tiles, or a smaller table"
        )
    return None


def parse(spec: Any) -> Ending:
    game = parse_position(spec)
    empty = None
    if "table" in spec:
        table = Table(*spec["table"])
        if off := [cell for cell in game.board.tiles if not table.holds(cell)]:
            raise TaskError(f"spec.placed has a tile at {at(off[0])}, which is off spec.table")
        game.board.layout = game.board.layout.on(table)
        height, width = table.bottom - table.top + 1, table.right - table.left + 1
        empty = height * width - len(game.board.tiles)
    if cause := depth_error(len(game.hand), empty):
        raise TaskError(f"spec.tiles has {len(game.hand)} tiles, and {cause}")
    ending = Ending(game.board, game.meeples, game.scores, game.to_move, game.hand)
    ending.shortlist = spec.get("shortlist", 1)
    if (cells := len({placement[:2] for placement in game.placements()})) < ending.shortlist:
        raise TaskError(f"spec.shortlist is {ending.shortlist}, but the tile fits on {cells} cells")
    return ending


def is_upper_bound(task: Task[Any], cell: Cell, margin: int) -> bool:
    """Whether a margin that the optimum lists for a move on this cell is only an upper bound."""
    last = best_by_cell(task.optimum)[task.problem.shortlist - 1]
    rivals = (max(move[3:]) for move in task.optimum["moves"] if tuple(move[:2]) == cell)
    return bool(margin == max(last, *rivals) - WINDOW)


def judge(task: Task[Any], reply: Reply) -> Grade:
    return judge_move("margin", margin_of, task, reply, task.problem.shortlist, is_upper_bound)


RULES = Rules(parse, judge, check)
