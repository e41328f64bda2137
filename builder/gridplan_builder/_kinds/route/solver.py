"""Breadth-first search, for one board at a time."""

from collections import deque

from gridplan import TaskError
from gridplan._kinds.route import OPEN, Board, steps
from gridplan_builder._tasks.maker import Solution


def distances(board: Board) -> dict[int, int]:
    """The moves from G to each cell, nearest first, as far as it takes to reach S."""
    cells, step = board.cells, steps(board.stride)
    start, goal = cells.index("S"), cells.index("G")
    distance, queue = {goal: 0}, deque([goal])
    while queue and start not in distance:
        cell = queue.popleft()
        for offset in step.values():
            if cells[cell + offset] in OPEN and cell + offset not in distance:
                distance[cell + offset] = distance[cell] + 1
                queue.append(cell + offset)
    return distance


def solve(board: Board) -> Solution:
    """The shortest route that comes first in the order U, D, L, R."""
    here, step, distance = board.cells.index("S"), steps(board.stride), distances(board)
    if here not in distance:
        raise TaskError("spec.board has no route from S to G; remove a wall between them")
    if distance[here] > board.max_moves:
        raise TaskError(
            f"spec.max_moves is {board.max_moves}, but the shortest route takes {distance[here]} "
            "moves; raise it"
        )
    moves = []
    for left in reversed(range(distance[here])):
        moves.append(next(move for move in step if distance.get(here + step[move]) == left))
        here += step[moves[-1]]
    return Solution(len(moves), "".join(moves))
