"""`route-v2`: its heuristics and its maker. It is solved and drawn as `route-v1` is."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate, cycle, islice, product
from random import Random

from gridplan._kinds.route import Board, steps
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Policy, Randomised
from gridplan_builder._tasks.search import Search, SearchProblem
from . import walkers
from .baselines import l_route, solves
from .maker import MAKER as FIRST_VERSION
from .views import VIEWS, shortest_prompt

Runs = Callable[[Board, Random], Iterator[list[int] | None]]
"""A heuristic's path on each of its runs, from other ties or another start each time."""


def _runs(find: Search[int], board: Board, rng: Random) -> Iterator[list[int] | None]:
    """From S and from G in turn."""
    problem = search.with_random_ties(walkers.search_problem(board), rng)
    return (each(problem) for each in cycle([find, search.from_goal(find)]))


def l_routes(board: Board, _: Random) -> Iterator[list[int] | None]:
    if solves(board, moves := l_route(board)):
        yield list(accumulate(map(steps(board.stride).__getitem__, moves), initial=board.start))


def _wall_followers(board: Board, _: Random) -> Iterator[list[int] | None]:
    for (turns, heading), way in product(walkers.WALL_FOLLOWERS, (1, -1)):
        ends = (board.start, board.goal)[::way]
        path = walkers.without_loops(walkers.follow_wall(board, turns, heading, *ends))
        yield path and path[::way]


def _straight_lines(board: Board, rng: Random) -> Iterator[list[int] | None]:
    def find(problem: SearchProblem[int]) -> list[int] | None:
        return search.depth_first_search(problem._replace(distance=walkers.line_distance(board)))

    return _runs(find, board, rng)


def _beams(width: int, board: Board, rng: Random) -> Iterator[list[int] | None]:
    def find(problem: SearchProblem[int]) -> list[int] | None:
        start, goal, neighbours, distance = problem

        def moves(here: int) -> list[tuple[int, float]]:
            return [(there, 1) for there in neighbours(here)]

        return search.beam_search(start, goal, moves, partial(distance, goal), width, rng)

    return _runs(find, board, rng)


HEURISTICS: Mapping[str, Runs] = {
    "greedy walker": partial(_runs, search.greedy_walk),
    "greedy best-first": partial(_runs, search.best_first_search),
    "best wall follower": _wall_followers,
    "straight line with detours": _straight_lines,
    "best backing walker": partial(_runs, search.depth_first_search),
}


def _best_of(runs: Runs, count: int) -> Policy[Board]:
    def answer(board: Board, rng: Random) -> str | None:
        if count > 1 and len(board.cells) > walkers.MAX_CELLS:
            return None
        paths = filter(None, islice(runs(board, rng), count))
        best = min(paths, key=lambda path: (path[-1] != board.goal, len(path)), default=[])
        # An empty answer would count as a failure of format.
        return walkers.moves_along(board, best) or "U"

    return Randomised(answer)


MAKER = replace(
    FIRST_VERSION,
    prompt=shortest_prompt,
    baselines={
        "greedy walker": _best_of(HEURISTICS["greedy walker"], 1),
        "better L-route": l_route,
        "backing walker": _best_of(HEURISTICS["best backing walker"], 1),
        "best backing walker": _best_of(HEURISTICS["best backing walker"], 8),
        "best wall follower": _best_of(HEURISTICS["best wall follower"], 16),
        "greedy best-first": _best_of(HEURISTICS["greedy best-first"], 2),
        "straight line with detours": _best_of(HEURISTICS["straight line with detours"], 2),
        "beam of 10": _best_of(partial(_beams, 10), 1),
        "beam of 50": _best_of(partial(_beams, 50), 1),
    },
    searches=("beam of 10", "beam of 50"),
    views=VIEWS._replace(prompt=shortest_prompt),
)
