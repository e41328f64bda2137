"""`route-v1`: its canonical form, baselines and picture, for one board at a time."""

from bisect import bisect_left
from dataclasses import replace

from gridplan._grading.rules import Task
from gridplan._kinds.route import Board
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._kinds.route.baselines import (
    BASELINES,
    best_fixed_string,
    random_moves,
    reused_train_answer,
)
from gridplan_builder._kinds.route.solver import cells_along, reasoning_trace, solve
from gridplan_builder._kinds.route.views import VIEWS, figure, prompt
from gridplan_builder._tasks.maker import Attempt, Maker
from gridplan_builder._tasks.symmetry import SYMMETRIES, open_box

LONGEST_BY_DIFFICULTY = (4, 6, 8, 11)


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
    plan = cells_along(board, attempt.submission[:executed]) if attempt and executed else None
    return replace(
        figure(board),
        optimal=[cells_along(board, task.answer)],
        plan=[plan] if plan else [],
        failure=plan[-1] if plan and attempt and not attempt.grade.success else None,
    )


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda _, solution: difficulty_of(solution.optimum),
    baselines=BASELINES,
    guess=random_moves,
    working=reasoning_trace,
    picture=picture,
    views=VIEWS,
    split_baselines={
        "best fixed string": best_fixed_string,
        "reused train answer": reused_train_answer,
    },
)
