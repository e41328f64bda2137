"""`route-v1`: its canonical form, baselines and picture, for one board at a time."""

from bisect import bisect_left
from dataclasses import replace
from itertools import accumulate

from gridplan._grading.rules import Task
from gridplan._kinds.route import Board, steps
from gridplan_builder._drawing.scene import Point, Scene
from gridplan_builder._kinds.route.baselines import (
    best_fixed_string,
    follow_wall,
    greedy_walk,
    l_route,
    random_walk,
    reused_train_answer,
)
from gridplan_builder._kinds.route.solver import solve
from gridplan_builder._kinds.route.views import VIEWS, figure, prompt
from gridplan_builder._kinds.route.walkers import (
    backing_walker,
    best_backing_walker,
    best_wall_follower,
    greedy_best_first,
    reversed_greedy_walk,
    straight_line,
    two_ply_walker,
)
from gridplan_builder._kinds.route.working import working
from gridplan_builder._tasks.maker import Attempt, Maker
from gridplan_builder._tasks.symmetry import SYMMETRIES, open_box

LONGEST_BY_DIFFICULTY = (4, 6, 8, 11)


def canonical(board: Board) -> str:
    """S and G are written alike, as a route can be walked backwards. The move limit is left out."""
    rows, columns = open_box(board.rows)
    cropped = [row[columns].replace("G", "S") for row in board.rows[rows]]
    return min("\n".join(map("".join, symmetry.grid(cropped))) for symmetry in SYMMETRIES)


def difficulty_of(length: int) -> int:
    return 1 + bisect_left(LONGEST_BY_DIFFICULTY, length)


def picture(task: Task[Board], attempt: Attempt | None) -> Scene:
    board = task.problem
    start = board.cells.index("S")

    def trace(moves: str) -> list[Point]:
        offsets = map(steps(board.stride).__getitem__, moves)
        return [board.locate(position) for position in accumulate(offsets, initial=start)]

    executed = int(attempt.grade.metrics["executed_moves"]) if attempt else 0
    plan = trace(attempt.submission[:executed]) if attempt and executed else None
    return replace(
        figure(board),
        optimal=[trace(task.answer)],
        plan=[plan] if plan else [],
        failure=plan[-1] if plan and attempt and not attempt.grade.success else None,
    )


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda _, solution: difficulty_of(solution.optimum),
    baselines={
        "greedy walker": greedy_walk,
        "better L-route": l_route,
        "wall follower": follow_wall,
        "reversed greedy walker": reversed_greedy_walk,
        "backing walker": backing_walker,
        "best backing walker": best_backing_walker,
        "best wall follower": best_wall_follower,
        "greedy best-first": greedy_best_first,
        "straight line with detours": straight_line,
        "two-ply walker": two_ply_walker,
    },
    guess=random_walk,
    working=working,
    picture=picture,
    views=VIEWS,
    split_baselines={
        "best fixed string": best_fixed_string,
        "reused train answer": reused_train_answer,
    },
)
