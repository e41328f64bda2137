"""Breadth-first search from the goal, written out."""

from collections.abc import Iterator
from itertools import accumulate, groupby

from gridplan._grading.rules import Task
from gridplan._kinds.route import Board, steps
from gridplan_builder._kinds.route.solver import distances
from gridplan_builder._tasks.maker import Working
from gridplan_builder._tasks.worked import cell_name, listed


def working(task: Task[Board]) -> Working:
    board, distance = task.problem, distances(task.problem)
    start, goal = board.cells.index("S"), board.cells.index("G")

    def name(cell: int) -> str:
        return cell_name(board.locate(cell))

    def frontiers() -> Iterator[str]:
        for moves, cells in groupby(distance, distance.__getitem__):
            if 0 < moves < task.optimum:
                yield f"{moves} from G: {listed(map(name, sorted(cells)), ' ')}"

    _, *walk = accumulate((steps(board.stride)[move] for move in task.answer), initial=start)
    route = listed(f"{move} to {name(cell)}" for move, cell in zip(task.answer, walk, strict=True))
    return Working(
        f"As (row,column) from 0, S is {name(start)} and G is {name(goal)}. I search from G.",
        frontiers(),
        f"S is {task.optimum} from G. Each move goes one nearer: {route}.",
    )
