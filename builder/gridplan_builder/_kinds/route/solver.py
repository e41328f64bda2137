"""Breadth-first search from the goal, and its reasoning trace."""

from collections import deque
from collections.abc import Iterator
from itertools import accumulate, groupby

from gridplan import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.rules import Task
from gridplan._kinds.route import OPEN, Board, steps
from gridplan_builder._tasks.maker import Solution, Working
from gridplan_builder._tasks.worked import cell_name, listed


def distances(board: Board) -> dict[int, int]:
    """The distance from G to each cell, nearest first. The search stops at S."""
    cells, step = board.cells, steps(board.stride)
    distance, queue = {board.goal: 0}, deque([board.goal])
    while queue and board.start not in distance:
        cell = queue.popleft()
        for offset in step.values():
            if cells[cell + offset] in OPEN and cell + offset not in distance:
                distance[cell + offset] = distance[cell] + 1
                queue.append(cell + offset)
    return distance


def solve(board: Board) -> Solution:
    """The shortest route that comes first in the order U, D, L, R."""
    here, step, distance = board.start, steps(board.stride), distances(board)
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


def cells_along(board: Board, moves: str) -> list[Cell]:
    offsets = map(steps(board.stride).__getitem__, moves)
    return [board.locate(position) for position in accumulate(offsets, initial=board.start)]


def reasoning_trace(task: Task[Board]) -> Working:
    board, distance = task.problem, distances(task.problem)
    start, goal = map(cell_name, board.ends)

    def frontiers() -> Iterator[str]:
        for moves, cells in groupby(distance, distance.__getitem__):
            if 0 < moves < task.optimum:
                names = (cell_name(board.locate(cell)) for cell in sorted(cells))
                yield f"{moves} from G: {listed(names, ' ')}"

    walk = zip(task.answer, cells_along(board, task.answer)[1:], strict=True)
    route = listed(f"{move} to {cell_name(cell)}" for move, cell in walk)
    return Working(
        f"As (row,column) from 0, S is {start} and G is {goal}. I search from G.",
        frontiers(),
        f"S is {task.optimum} from G. Each move goes one nearer: {route}.",
    )
