"""A route board as a scene."""

from itertools import accumulate

from gridplan._kinds.route import Board, steps
from gridplan._rules import Task
from gridplan_builder._makers import Attempt
from gridplan_builder._pictures.scene import FREE, GOAL, START, WALL, Marker, Point, Scene, Square


def picture(task: Task[Board], attempt: Attempt | None) -> Scene:
    board = task.problem
    start, goal = board.cells.index("S"), board.cells.index("G")

    def trace(moves: str) -> list[Point]:
        offsets = map(steps(board.stride).__getitem__, moves)
        return [board.locate(position) for position in accumulate(offsets, initial=start)]

    executed = int(attempt.grade.metrics["executed_moves"]) if attempt else 0
    plan = trace(attempt.submission[:executed]) if attempt and executed else None
    wall, free = Square(WALL, "#"), Square(FREE, ".")
    return Scene(
        squares=[[wall if cell == "#" else free for cell in row] for row in board.rows],
        optimal=[trace(task.answer)],
        plan=[plan] if plan else [],
        failure=plan[-1] if plan and attempt and not attempt.grade.success else None,
        markers=[Marker(board.locate(start), START, "S"), Marker(board.locate(goal), GOAL, "G")],
    )
