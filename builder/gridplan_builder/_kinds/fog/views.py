"""The prompt and the observations of `fog-route-v1` in each view."""

from gridplan._data.views import ADJACENCY, COORDINATES, IMAGE, TEXT
from gridplan._kinds.fog import WALL, Fog, Sighting, Walk
from gridplan_builder._drawing.scene import FREE_FILL, GOAL, PLAN, WALL_FILL, Marker, Scene, Square
from gridplan_builder._kinds.route.views import cell_list, linked
from gridplan_builder._tasks.maker import Views

MIST = "#aab4be"

_NEW = "Each message lists only those that you see for the first time."
_LINES = (
    "names a cell, and then gives that cell and those to its right: # is a wall, . a free cell "
    "and G the goal."
)
# Observations stay in the prompt's view. This sentence remains because stored prompts have it.
_OR_LINES = f"A later message may instead give the new cells in lines. Such a line {_LINES}"
_NOTATIONS = {
    TEXT: f"{_NEW} A line {_LINES}",
    COORDINATES: f"{_NEW} {_OR_LINES}",
    ADJACENCY: f"{_NEW} An arrow leads from each free one to those of its neighbours that you know "
    f"to be free. {_OR_LINES}",
    IMAGE: "A picture shows all that you have seen, with rows and columns numbered: @ is you, G "
    f"the goal, a dark cell a wall, a light cell free and a grey cell with ? unseen. {_OR_LINES}",
}


def prompt(fog: Fog, view: str = TEXT) -> str:
    walk = Walk(fog)
    known = walk.view
    side = 2 * fog.sight + 1
    return "\n\n".join([
        f"Walk through fog to the goal at ({known.goal[0]},{known.goal[1]}), on a board of "
        f"{known.height} rows and {known.width} columns. Cells are (row,column), from (0,0) at the "
        f"top left. You have {known.moves_left} moves in all, and there is a way.",
        f"From every cell that you enter, you see the square of {side}x{side} cells around you, "
        f"even behind walls. {_NOTATIONS[view]}",
        "A move is one letter and goes one cell: U up, D down, L left, R right. You succeed as "
        "soon as you enter the goal. A move into a wall or off the board is a fault: you stay, it "
        "uses up a move, and the rest of that turn is dropped. A reply with no answer in the right "
        "form also uses up a move.",
        "Each turn, give one or more moves as one string of capital letters, with no spaces or "
        "commas, between <answer> and </answer>.",
        render(walk, walk.opening, view),
    ])  # fmt: skip


def render(walk: Walk, sighting: Sighting, view: str) -> str:
    new = sighting.new_cells
    if view == TEXT or not new:
        return str(sighting)
    lines = [sighting.summary]
    free = {cell for cell, mark in walk.view.seen.items() if mark != WALL}
    if view != IMAGE:
        lines.append(f"Walls: {cell_list(cell for cell in new if cell not in free)}")
    if view == COORDINATES:
        lines.append(f"Free: {cell_list(cell for cell in new if cell in free)}")
    if view == ADJACENCY:
        lines += (linked(cell, free) for cell in new if cell in free)
    return "\n".join(lines)


def figure(walk: Walk) -> Scene:
    known = walk.view
    squares = [[Square(MIST, "?", "?")] * known.width for _ in range(known.height)]
    for (row, column), mark in known.seen.items():
        squares[row][column] = Square(WALL_FILL if mark == WALL else FREE_FILL)
    squares[known.goal[0]][known.goal[1]] = Square(FREE_FILL)
    return Scene(squares, markers=[Marker(known.goal, GOAL, "G"), Marker(known.at, PLAN, "@")])


VIEWS = Views[Fog](
    prompt, lambda fog: [figure(Walk(fog))], lambda fog: len("".join(fog.board.rows))
)
