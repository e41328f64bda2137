"""Ways to answer a route task without planning."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random

from gridplan._grading.grading import Row, read_task
from gridplan._kinds.route import OPEN, Board, replay, steps
from gridplan_builder._tasks.maker import Policy
from . import walkers

BEAM_WIDTH = 200
LONGEST_FIXED_STRING = 48


def solves(board: Board, moves: str) -> bool:
    return replay(board, moves)[0] == "solved"


def l_route(board: Board) -> str:
    """Rows first or columns first, whichever works."""
    (row, column), (goal_row, goal_column) = board.ends
    down = "D" * (goal_row - row) + "U" * (row - goal_row)
    across = "R" * (goal_column - column) + "L" * (column - goal_column)
    return down + across if solves(board, down + across) else across + down


def random_moves(board: Board, rng: Random) -> str:
    return "".join(rng.choices("UDLR", k=min(board.max_moves, 1000)))


def reused_train_answer(rows: Sequence[Row], train: Sequence[Row]) -> list[float | None]:
    """Whether any other train task with the same S and G has an answer that works here."""
    answers = defaultdict(list)
    for row in train:
        answers[read_task(row).problem.ends].append((row["id"], row["answer"]))
    scores: list[float | None] = []
    for row in rows:
        board = read_task(row).problem
        others = (answer for name, answer in answers[board.ends] if name != row["id"])
        scores.append(float(any(solves(board, each) for each in others)) if train else None)
    return scores


def best_fixed_string(rows: Sequence[Row], _train: Sequence[Row]) -> list[float | None]:
    """One move string for all tasks, chosen by a beam search on those same tasks."""
    boards: list[Board] = [read_task(row).problem for row in rows]
    Positions = tuple[tuple[int, int], ...]
    positions = tuple((index, board.start) for index, board in enumerate(boards))
    beam: list[tuple[int, str, Positions]] = [(0, "", positions)]
    best, seen = (0, ""), set()
    for _ in range(min(LONGEST_FIXED_STRING, *(board.max_moves for board in boards))):
        following = []
        for move in "UDLR":
            offsets = [steps(board.stride)[move] for board in boards]
            for solved, moves, positions in beam:
                alive = []
                for index, position in positions:
                    cell = boards[index].cells[position + offsets[index]]
                    if cell == "G":
                        solved += 1
                    elif cell in OPEN:
                        alive.append((index, position + offsets[index]))
                if solved > best[0]:
                    best = solved, moves + move
                state = solved, tuple(alive)
                if solved + len(alive) > best[0] and state not in seen:
                    seen.add(state)
                    following.append((solved, moves + move, state[1]))
        beam = sorted(following, key=lambda each: -4 * each[0] - len(each[2]))[:BEAM_WIDTH]
    return [float(solves(board, best[1])) for board in boards]


BASELINES: Mapping[str, Policy[Board]] = {
    "greedy walker": walkers.greedy,
    "better L-route": l_route,
    "wall follower": walkers.left_hand_on_wall,
    "reversed greedy walker": walkers.greedy_from_goal,
    "backing walker": walkers.depth_first,
    "best backing walker": walkers.best_depth_first,
    "best wall follower": walkers.best_wall_follower,
    "greedy best-first": walkers.greedy_best_first,
    "straight line with detours": walkers.straight_line,
    "two-ply walker": walkers.two_ply,
}
