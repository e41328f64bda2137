"""Ways to answer a route task without planning."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from random import Random

from gridplan._grading.grading import Row, read_task
from gridplan._kinds.route import OPEN, Board, steps
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Policy
from . import walkers
from .walkers import Paths, from_both_ends, moves_along, search_problem, solves

BEAM_WIDTH = 200
LONGEST_FIXED_STRING = 48


def _by_search(find: search.Search[int], board: Board) -> str:
    """A search that gives no path answers with a single move."""
    path = find(search_problem(board))
    return moves_along(board, path) if path else "U"


def _left_hand_on_wall(board: Board) -> str:
    walk = walkers.follow_wall(board, *walkers.WALL_FOLLOWERS[0], board.start, board.goal)
    return moves_along(board, islice(walk, 4 * len(board.cells) + 1))


def _first_within_limit(runs: Callable[[Board], Paths], board: Board) -> str | None:
    """The first route within the move limit. Failing that, any answer."""
    if len(board.cells) > walkers.MAX_CELLS:
        return None
    for path in runs(board):
        if path and len(path) <= board.max_moves + 1:
            return moves_along(board, path)
    return _by_search(search.depth_first_search, board)


def _in_every_order(board: Board) -> Paths:
    problems = (search_problem(board, order) for order in walkers.TIE_ORDERS)
    return from_both_ends(search.depth_first_search, problems)


def _best_first(board: Board) -> Paths:
    return from_both_ends(search.best_first_search, [search_problem(board)])


def _straight_lines(board: Board) -> Paths:
    return from_both_ends(search.depth_first_search, [walkers.along_line(board)])


def _two_ply(board: Board) -> Paths:
    """Scores a cell by how near to the goal one more move can get."""
    problem = search_problem(board)

    def score(cell: int, goal: int) -> float:
        onward = min(problem.distance(each, goal) for each in (cell, *problem.neighbours(cell)))
        return onward + problem.distance(cell, goal) / 1000

    return from_both_ends(search.depth_first_search, [problem._replace(distance=score)])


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
    "greedy walker": partial(_by_search, search.greedy_walk),
    "better L-route": walkers.l_route,
    "wall follower": _left_hand_on_wall,
    "reversed greedy walker": partial(_by_search, search.from_goal(search.greedy_walk)),
    "backing walker": partial(_by_search, search.depth_first_search),
    "best backing walker": partial(_first_within_limit, _in_every_order),
    "best wall follower": partial(_first_within_limit, walkers.wall_followers),
    "greedy best-first": partial(_first_within_limit, _best_first),
    "straight line with detours": partial(_first_within_limit, _straight_lines),
    "two-ply walker": partial(_first_within_limit, _two_ply),
}
