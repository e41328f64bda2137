"""`route-v1`: its prompt, canonical form and picture, for one board at a time."""

from bisect import bisect_left
from itertools import accumulate

from gridplan._grading import Task
from gridplan._kinds.route import Board, steps
from gridplan_builder._drawing import (
    FREE_FILL,
    GOAL,
    START,
    WALL_FILL,
    Marker,
    Point,
    Scene,
    Square,
)
from gridplan_builder._kinds.route.baselines import (
    best_fixed_string,
    follow_wall,
    greedy_walk,
    l_route,
    random_walk,
    reused_train_answer,
)
from gridplan_builder._kinds.route.solver import solve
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
from gridplan_builder._tasks import SYMMETRIES, Attempt, Maker, open_box

LONGEST_BY_DIFFICULTY = (4, 6, 8, 11)


def wording(height: int, width: int, max_moves: int) -> tuple[str, str]:
    """The prompt before and after the board."""
    return (
        f"Find a route from S to G on this board of {height} rows and {width} columns. "
        "Each character is a cell: S is the start, G the goal, # a wall and . a free cell.\n\n",
        "\n\nA move is one letter and goes one cell: U up, D down, L left, R right. "
        "Moving into a wall or off the board fails. The route ends as soon as it reaches G; "
        "it need not be the shortest.\n"
        f"Give 1 to {max_moves} moves as one string of capital letters, with no spaces or commas, "
        "between <answer> and </answer>.",
    )


def prompt(board: Board) -> str:
    before, after = wording(len(board.rows), len(board.rows[0]), board.max_moves)
    return before + "\n".join(board.rows) + after


def canonical(board: Board) -> str:
    """S and G are written alike, as a route can be walked backwards. The move limit is left out."""
    rows, columns = open_box(board.rows)
    cropped = [row[columns].replace("G", "S") for row in board.rows[rows]]
    return min("\n".join(map("".join, symmetry.grid(cropped))) for symmetry in SYMMETRIES)


def difficulty_of(length: int) -> int:
    return 1 + bisect_left(LONGEST_BY_DIFFICULTY, length)


def picture(task: Task[Board], attempt: Attempt | None) -> Scene:
    board = task.problem
    start, goal = board.cells.index("S"), board.cells.index("G")

    def trace(moves: str) -> list[Point]:
        offsets = map(steps(board.stride).__getitem__, moves)
        return [board.locate(position) for position in accumulate(offsets, initial=start)]

    executed = int(attempt.grade.metrics["executed_moves"]) if attempt else 0
    plan = trace(attempt.submission[:executed]) if attempt and executed else None
    wall, free = Square(WALL_FILL, "#"), Square(FREE_FILL, ".")
    return Scene(
        squares=[[wall if cell == "#" else free for cell in row] for row in board.rows],
        optimal=[trace(task.answer)],
        plan=[plan] if plan else [],
        failure=plan[-1] if plan and attempt and not attempt.grade.success else None,
        markers=[Marker(board.locate(start), START, "S"), Marker(board.locate(goal), GOAL, "G")],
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
    split_baselines={
        "best fixed string": best_fixed_string,
        "reused train answer": reused_train_answer,
    },
)
