"""The sentences that the kinds' prompts share."""

from collections.abc import Mapping

from gridplan._data.views import ADJACENCY, IMAGE
from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.shared.layout import STEPS, Layout
from gridplan._kinds.carcassonne.shared.text import cell_text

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
    if view == IMAGE:
        return f"{PICTURE}\n{_open_cells(layout)}"

    def line(row: int, column: int) -> str:
        around = {side: (row + r, column + c) for side, (r, c) in zip("NESW", STEPS, strict=True)}
        links = [f"{side} {cell_text(at)}" for side, at in around.items() if at in tiles]
        own = f"{cell_text((row, column))} {tiles[row, column]}"
        return f"{own} -> {', '.join(links) or 'none'}" if view == ADJACENCY else own

    linked = ", and after the arrow the tiles that touch its sides" if view == ADJACENCY else ""
    title = f"The board, each tile as it lies{linked}:"
    return "\n".join((title, *(line(*cell) for cell in sorted(tiles)), _open_cells(layout)))


def _open_cells(layout: Layout) -> str:
    return "Open cells: " + " ".join(map(cell_text, sorted(layout.open)))
