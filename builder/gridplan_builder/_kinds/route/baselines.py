"""Ways to answer a route task without planning."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from gridplan._grading.grading import Row, read_task
from gridplan._kinds.route import OPEN, Board, replay, steps

BEAM_WIDTH = 200
LONGEST_FIXED_STRING = 48

_LEFT_FIRST = {"U": "LURD", "R": "URDL", "D": "RDLU", "L": "DLUR"}


def ends(board: Board) -> tuple[tuple[int, int], tuple[int, int]]:
    return board.locate(board.cells.index("S")), board.locate(board.cells.index("G"))


def solves(board: Board, moves: str) -> bool:
    return replay(board, moves)[0] == "solved"


def greedy_walk(board: Board) -> str:
    """Always to the unvisited neighbour nearest to G, with ties in the order U, D, L, R."""
    step, (_, (goal_row, goal_column)) = steps(board.stride), ends(board)

    def distance(move: str) -> int:
        row, column = board.locate(here + step[move])
        return abs(row - goal_row) + abs(column - goal_column)

    here, moves = board.cells.index("S"), ""
    visited = {here}
    while board.cells[here] != "G" and len(moves) < board.max_moves:
        options = [
            move
            for move, offset in step.items()
            if board.cells[here + offset] in OPEN and here + offset not in visited
        ]
        if not options:
            break
        moves += min(options, key=distance)
        here += step[moves[-1]]
        visited.add(here)
    return moves


def follow_wall(board: Board) -> str:
    """Keeps the left hand on the wall until the moves run out."""
    step, here, moves = steps(board.stride), board.cells.index("S"), ["U"]
    while board.cells[here] != "G" and len(moves) <= min(board.max_moves, 4 * len(board.cells)):
        left_first = _LEFT_FIRST[moves[-1]]
        moves.append(next(move for move in left_first if board.cells[here + step[move]] in OPEN))
        here += step[moves[-1]]
    return "".join(moves[1:])


def l_route(board: Board) -> str:
    """Rows first or columns first, whichever works."""
    (row, column), (goal_row, goal_column) = ends(board)
    down = "D" * (goal_row - row) + "U" * (row - goal_row)
    across = "R" * (goal_column - column) + "L" * (column - goal_column)
    return down + across if solves(board, down + across) else across + down


def random_walk(board: Board, rng: Random) -> str:
    return "".join(rng.choices("UDLR", k=min(board.max_moves, 1000)))


def reused_train_answer(rows: Sequence[Row], train: Sequence[Row]) -> list[float | None]:
    """Whether any other train task with the same S and G has an answer that works here."""
    answers = defaultdict(list)
    for row in train:
        answers[ends(read_task(row).problem)].append((row["id"], row["answer"]))
    scores: list[float | None] = []
    for row in rows:
        board = read_task(row).problem
        others = (answer for name, answer in answers[ends(board)] if name != row["id"])
        scores.append(float(any(solves(board, each) for each in others)) if train else None)
    return scores


def best_fixed_string(rows: Sequence[Row], _train: Sequence[Row]) -> list[float | None]:
    """The one string that a beam search, looking at these very tasks, finds to solve the most."""
    boards: list[Board] = [read_task(row).problem for row in rows]
    Walkers = tuple[tuple[int, int], ...]
    walkers = tuple((index, board.cells.index("S")) for index, board in enumerate(boards))
    beam: list[tuple[int, str, Walkers]] = [(0, "", walkers)]
    best, seen = (0, ""), set()
    for _ in range(min(LONGEST_FIXED_STRING, *(board.max_moves for board in boards))):
        following = []
        for move in "UDLR":
            offsets = [steps(board.stride)[move] for board in boards]
            for solved, moves, walkers in beam:
                alive = []
                for index, position in walkers:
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
