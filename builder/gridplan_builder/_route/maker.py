"""`route-v1` for one board at a time. The samplers' bulk code is tested against this."""

from bisect import bisect_left
from collections import deque

from gridplan._errors import TaskError
from gridplan._kinds.route import OPEN, Board, steps
from gridplan_builder._makers import Maker, Solution
from gridplan_builder._route import baselines
from gridplan_builder._route.picture import picture
from gridplan_builder._symmetry import SYMMETRIES, open_box

KIND = "route-v1"
LONGEST_BY_DIFFICULTY = (4, 6, 8, 11)


def solve(board: Board) -> Solution:
    """The shortest route that comes first in the order U, D, L, R."""
    cells, step = board.cells, steps(board.stride)
    here, goal = cells.index("S"), cells.index("G")
    distance, queue = {goal: 0}, deque([goal])
    while queue and here not in distance:
        cell = queue.popleft()
        for offset in step.values():
            if cells[cell + offset] in OPEN and cell + offset not in distance:
                distance[cell + offset] = distance[cell] + 1
                queue.append(cell + offset)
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


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda _, solution: difficulty_of(solution.optimum),
    shortcuts={
        "greedy walker": baselines.greedy_walk,
        "better L-route": baselines.l_route,
        "wall follower": baselines.follow_wall,
    },
    guess=baselines.random_walk,
    picture=picture,
    surveys={
        "best fixed string": baselines.best_fixed_string,
        "reused train answer": baselines.reused_train_answer,
    },
)
