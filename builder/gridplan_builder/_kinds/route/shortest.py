"""`route-v2`: its heuristics and its maker. It is solved and drawn as `route-v1` is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice, repeat
from random import Random

from gridplan._kinds.route import Board
from gridplan_builder._tasks import search
from gridplan_builder._tasks.maker import Policy, Randomised
from gridplan_builder._tasks.search import Search, SearchProblem
from . import walkers
from .maker import MAKER as FIRST_VERSION
from .views import VIEWS, shortest_prompt
from .walkers import Paths

Runs = Callable[[Board, Random], Paths]
"""Each run has other ties or another start."""


def _runs(find: Search[int], board: Board, rng: Random) -> Paths:
    problem = search.with_random_ties(walkers.search_problem(board), rng)
    return walkers.from_both_ends(find, repeat(problem))


def _straight_lines(board: Board, rng: Random) -> Paths:
    problem = search.with_random_ties(walkers.along_line(board), rng)
    return walkers.from_both_ends(search.depth_first_search, repeat(problem))


def l_routes(board: Board, _: Random) -> Paths:
    if walkers.solves(board, moves := walkers.l_route(board)):
        yield walkers.path_along(board, moves)


def _wall_followers(board: Board, _: Random) -> Paths:
    return walkers.wall_followers(board)


def _beams(width: int, board: Board, rng: Random) -> Paths:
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
        "better L-route": walkers.l_route,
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
