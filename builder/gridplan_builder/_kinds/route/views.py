"""A route task as text, as coordinates, as an adjacency list and as a picture."""

from collections.abc import Container, Iterable

from gridplan._data.views import COORDINATES, IMAGE, TEXT
from gridplan._grading.answers import Cell
from gridplan._kinds.route import MOVES, Board
from gridplan_builder._drawing.scene import FREE_FILL, GOAL, START, WALL_FILL, Marker, Scene, Square
from gridplan_builder._tasks.maker import Views
from gridplan_builder._tasks.worked import cell_name

BLOCK = 10
CELLS = "Cells are (row,column), from (0,0) at the top left."
PICTURE = (
    "The picture shows the board, with its rows and columns numbered: S is the start, G the goal, "
    "a dark cell a wall and a light cell free."
)


def wording(height: int, width: int, max_moves: int) -> tuple[str, str]:
    """The prompt before and after the board."""
    return (
        f"{_opening(height, width)} Each character is a cell: S is the start, G the goal, # a wall "
        "and . a free cell.\n\n",
        "\n\nA move is one letter and goes one cell: U up, D down, L left, R right. "
        "Moving into a wall or off the board fails. The route ends as soon as it reaches G; "
        "it need not be the shortest.\n"
        f"Give 1 to {max_moves} moves as one string of capital letters, with no spaces or commas, "
        "between <answer> and </answer>.",
    )


def _opening(height: int, width: int) -> str:
    return f"Find a route from S to G on this board of {height} rows and {width} columns."


def prompt(board: Board, view: str = TEXT) -> str:
    size = len(board.rows), len(board.rows[0])
    before, after = wording(*size, board.max_moves)
    if view == TEXT:
        return before + "\n".join(board.rows) + after
    if view == IMAGE:
        return f"{_opening(*size)} {PICTURE}{after}"
    return f"{_opening(*size)} {_ends(board)}\n\n{_listed(board, view)}{after}"


def shortest_prompt(board: Board, view: str = TEXT) -> str:
    """The prompt of `route-v2`."""
    if view == TEXT:
        cells = f"# is a wall and . a free cell. {_numbered(board)}"
    else:
        cells = PICTURE if view == IMAGE else _listed(board, view)
    return (
        f"Find a shortest route from S to G on this board of {len(board.rows)} rows and "
        f"{len(board.rows[0])} columns. {_ends(board)}\n\n{cells}\n\n"
        "A move goes one cell: U up, D down, L left, R right. It may not enter a wall or leave the "
        "board. Only a route with the fewest moves succeeds.\n"
        "Give its moves as one string of capital letters, with no spaces or commas, between "
        "<answer> and </answer>."
    )


def _ends(board: Board) -> str:
    start, goal = map(cell_name, board.ends)
    return f"{CELLS} S is {start} and G is {goal}."


def _numbered(board: Board) -> str:
    """A wide board is cut into blocks, since a space for each cell would double its tokens."""
    width, margin = len(board.rows[0]), len(str(len(board.rows) - 1))
    note = "Rows are numbered on the left, and columns along the top."
    block = 1
    if width > BLOCK:
        block = BLOCK
        note = (
            f"Rows are numbered on the left. Each row is cut into blocks of {BLOCK} cells, and the "
            "top line gives each block's first column."
        )
    starts = range(0, width, block)
    lines = [" " * (margin + 2) + " ".join(f"{at:<{block}}" for at in starts).rstrip()]
    for number, row in enumerate(board.rows):
        lines.append(f"{number:>{margin}}: {' '.join(row[at : at + block] for at in starts)}")
    return "\n".join([note, *lines])


def _listed(board: Board, view: str) -> str:
    marks = {(r, c): mark for r, row in enumerate(board.rows) for c, mark in enumerate(row)}
    free = dict.fromkeys(cell for cell, mark in marks.items() if mark != "#")
    if view == COORDINATES:
        walls = cell_list(cell for cell in marks if cell not in free)
        return f"Walls: {walls}\nAll other cells are free."
    title = "Each free cell, with its free neighbours. All other cells are walls."
    return "\n".join([title, *(linked(cell, free) for cell in free)])


def cell_list(cells: Iterable[Cell]) -> str:
    return " ".join(map(cell_name, cells)) or "none"


def linked(cell: Cell, free: Container[Cell]) -> str:
    neighbours_of = ((cell[0] + down, cell[1] + right) for down, right in MOVES.values())
    return f"{cell_name(cell)} -> {cell_list(each for each in neighbours_of if each in free)}"


def figure(board: Board) -> Scene:
    wall, free = Square(WALL_FILL, "#"), Square(FREE_FILL, ".")
    start, goal = board.ends
    return Scene(
        squares=[[wall if cell == "#" else free for cell in row] for row in board.rows],
        markers=[Marker(start, START, "S"), Marker(goal, GOAL, "G")],
    )


VIEWS = Views(
    prompt, lambda board: [figure(board)], lambda board: len(board.rows) * len(board.rows[0])
)
