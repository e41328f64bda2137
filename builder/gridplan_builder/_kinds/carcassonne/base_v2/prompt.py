"""The prompt of `carcassonne-base-v2`."""

from gridplan._data.views import TEXT
from gridplan._kinds.carcassonne.base_v2 import Ending
from gridplan._kinds.carcassonne.shared.layout import Table
from gridplan_builder._kinds.carcassonne.base.prompt import BASE_ANSWER, position_text
from gridplan_builder._kinds.carcassonne.shared.text import EXPLAIN

_SHORTLIST_ANSWER = (
    '<answer>{"moves": [{"row": ROW, "col": COL, "rotation": DEGREES, "meeple": SEGMENT, '
    '"score": VALUE}, ...]}</answer>\n'
    "SEGMENT is null for no meeple, or names a segment of your rotated tile by any of its sides or "
    'half sides, as in "city:N", "road:E", "field:Nw" or "cloister". Each score must be that '
    "move's exact value. The order of the moves does not matter, and any list with the largest "
    "sum is right."
)


def prompt(ending: Ending, view: str = TEXT) -> str:
    count, single = ending.shortlist, ending.shortlist == 1
    wanted = (
        "Give one move with the first tile, of the largest value."
        if single
        else f"Give {count} alternative moves with the first tile, each on a different cell, so "
        "that the sum of their values is largest. Each is valued alone, from the present board."
    )
    opening = (
        f"Choose the {'best move' if single else f'{count} best moves'} in a game of Carcassonne. "
        f"{len(ending.hand)} tiles are left, and both players know them and their order. You play "
        "the first, the players take turns, and the game ends when no tile is left. "
        f"{_table(ending.board.layout.table)}A tile that fits must be placed. One that fits "
        "nowhere is discarded, and the same player takes the next. Your final margin is "
        "your final score minus the opponent's. A move's value is the final margin when, after it, "
        f"you play to make that largest and the opponent to make it smallest. {wanted}"
    )
    closing = f"{EXPLAIN}\n{BASE_ANSWER if single else _SHORTLIST_ANSWER}"
    titles = [f"Tile {number}" for number in range(1, len(ending.hand) + 1)]
    return "\n\n".join((opening, *position_text(ending, titles, view), closing))


def _table(table: Table | None) -> str:
    if table is None:
        return ""
    return (
        f"The table holds {table}. Cells beyond it stay empty, so a city or road that leads there, "
        "or a cloister beside them, is never completed. "
    )
