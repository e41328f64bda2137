"""`route-v1` for one task: its solver, canonical form, baselines and picture."""

from bisect import bisect_left
from collections import deque
from dataclasses import replace

from gridplan import TaskError
from gridplan._grading.answers import Cell
from gridplan._grading.rules import Task
from gridplan._kinds.route import OPEN, Board, steps
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._tasks.maker import Attempt, Maker, Solution
from gridplan_builder._tasks.symmetry import SYMMETRIES, open_box
from ..geo.shared.grid_picture import with_walk
from .baselines import BASELINES, best_fixed_string, random_moves, reused_train_answer
from .trace import reasoning_trace
from .views import VIEWS, figure, prompt
from .walkers import path_along

LONGEST_BY_DIFFICULTY = (4, 6, 8, 11)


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
    return list(map(board.locate, path_along(board, moves)))


def canonical(board: Board) -> str:
    """S and G are written alike, since a route is reversible. The move limit is left out."""
    rows, columns = open_box(board.rows)
    cropped = [row[columns].replace("G", "S") for row in board.rows[rows]]
    return min("\n".join(map("".join, symmetry.grid(cropped))) for symmetry in SYMMETRIES)


def difficulty_of(length: int) -> int:
    return 1 + bisect_left(LONGEST_BY_DIFFICULTY, length)


def picture(task: Task[Board], attempt: Attempt | None) -> Scene:
    board = task.problem
    executed = int(attempt.grade.metrics["executed_moves"]) if attempt else 0
    scene = replace(figure(board), optimal=[cells_along(board, task.answer)])
    if not (attempt and executed):
        return scene
    failed = attempt.grade.verdict in ("illegal", "incomplete")
    return with_walk(scene, cells_along(board, attempt.submission[:executed]), failed)


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda _, solution: difficulty_of(solution.optimum),
    baselines=BASELINES,
    guess=random_moves,
    reasoning_trace=reasoning_trace,
    picture=picture,
    views=VIEWS,
    split_baselines={
        "best fixed string": best_fixed_string,
        "reused train answer": reused_train_answer,
    },
)
