"""The sentences that the two kinds' prompts share."""

from gridplan._kinds.carcassonne.shared import Layout, cell_text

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


def open_cells(layout: Layout) -> str:
    return "Open cells: " + " ".join(map(cell_text, sorted(layout.open)))
