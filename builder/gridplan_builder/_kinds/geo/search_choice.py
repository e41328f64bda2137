"""`search-choice-v1`: its solver, prompt, baselines, picture and sampler."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import partial
from heapq import heappop, heappush
from itertools import product
from random import Random
from typing import Any, NamedTuple

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell
from gridplan._grading.json_text import dumps, loads
from gridplan._grading.rules import Task
from gridplan._kinds.geo import search_choice
from gridplan._kinds.geo.search_choice import COMPLEXITY, HEAP, LINEAR, SearchChoice, winners
from gridplan._kinds.geo.shared.grid import Grid
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker, ReasoningTrace, Solution
from gridplan_builder._tasks.search import trace_path
from gridplan_builder._tasks.worked import cell_name
from .shared.canonical import raster_form
from .shared.grid_picture import end_markers, grid_views, read_attempt, squares
from .shared.grid_search import free_mask, or_refuse
from .shared.random_maps import obstacles
from .shared.reasoning import ESSAY
from .shared.text import TERRAIN_COST, closing_text, map_text, move_rules, opening

CELLS_BY_DIFFICULTY = (20, 30, 42, 56)
BOUNDS = ("O(log V)", LINEAR, HEAP, "O(V E)", "O(2^V)")
WALLED_OFF = "spec.grid has no path from the start to the goal; remove a wall"

SEARCHES = """\
All four searches work alike. The frontier begins with the start alone. Each step removes one \
cell from the frontier, which counts as one expansion. If it is the goal, the search stops and \
returns the path that it has recorded. Otherwise the cell's neighbours are taken in the order \
{order}. A neighbour that has never been in the frontier joins it, and records the path through \
the removed cell; g is the cost of a cell's recorded path. A removed cell is never changed or \
added again. The searches differ in the cell that they remove:
- BFS (breadth-first search): the one that joined first.
- Dijkstra: the one with the least g.
- greedy (greedy best-first search): the one with the least h.
- A*: the one with the least g + h.
Ties go to the cell that joined the frontier first. When Dijkstra or A* finds a strictly cheaper \
path to a cell that is still in the frontier, the cell records it and keeps its place for ties. \
BFS and greedy keep the first path found."""

# How much of a cell's cost so far and of its heuristic goes into each algorithm's priority.
PRIORITIES: Mapping[str, tuple[int, int]] = {
    "BFS": (0, 0),
    "Dijkstra": (1, 0),
    "greedy": (0, 1),
    "A*": (1, 1),
}


class SearchResult(NamedTuple):
    cost: int
    expanded: list[tuple[Cell, Cell, int]]
    """In order, each cell's parent, the cell and its cost."""
    path: list[Cell]


def open_moves(neighbours: int, here: Cell, there: Cell) -> int:
    """The fewest moves between two cells of a grid without walls."""
    rows, columns = abs(here[0] - there[0]), abs(here[1] - there[1])
    return rows + columns if neighbours == 4 else max(rows, columns)


def run_search(problem: SearchChoice, name: str) -> SearchResult | None:
    """`None` if the goal cannot be reached."""
    grid, entry, start, goal, weight = problem
    by_cost, by_estimate = PRIORITIES[name]
    cost, parent, arrival = {start: 0}, {start: start}, {start: 0}
    frontier, expanded = [(0, 0, start)], {}
    while frontier:
        here = heappop(frontier)[2]
        if here in expanded:
            continue
        expanded[here] = parent[here], here, cost[here]
        if here == goal:
            return SearchResult(cost[goal], [*expanded.values()], trace_path(parent, start, goal))
        for there in grid.steps(here):
            total = cost[here] + entry[there[0]][there[1]]
            if there in cost and not (by_cost and total < cost[there] and there not in expanded):
                continue
            cost[there], parent[there] = total, here
            estimate = by_estimate and weight * open_moves(grid.neighbours, there, goal)
            place = arrival.setdefault(there, len(arrival))
            heappush(frontier, (by_cost * total + estimate, place, there))
    return None


def choice(name: str) -> dict[str, object]:
    return {"algorithm": name, "complexity": COMPLEXITY[name]}


def try_solving(problem: SearchChoice) -> Solution | None:
    runs = {}
    for name in COMPLEXITY:
        if (run := run_search(problem, name)) is None:
            return None
        runs[name] = {"cost": run.cost, "expansions": len(run.expanded)}
    best = winners(runs)[0]
    return Solution(runs, dumps(choice(best) | {"cost": runs[best]["cost"]}))


def prompt(problem: SearchChoice, view: str = TEXT) -> str:
    grid, straight = problem.grid, problem.grid.neighbours == 4
    order = "up, down, left, right" + (
        "" if straight else ", up-left, up-right, down-left, down-right"
    )
    return "\n\n".join([
        opening("the best algorithm for a search", grid, problem.start, problem.goal, view),
        *map_text(grid, {TERRAIN_COST: problem.cost}, view),
        f"{move_rules(grid)} {'A move' if straight else 'Any move, straight or diagonal,'} "
        "costs the terrain cost of the cell entered. A cell's heuristic is "
        f"h = {problem.weight} * {'(dr + dc)' if straight else 'max(dr, dc)'}, where dr and dc are "
        "the numbers of rows and of columns by which it differs from the goal. "
        "It may or may not be admissible.",
        SEARCHES.format(order=order),
        "Of the searches that return a cheapest path on this map, which makes the fewest "
        "expansions? If several tie, name any of them. Also give its worst-case time on a graph of "
        "V vertices and E edges, where BFS uses a queue and the others a binary heap: the "
        f"tightest that holds of {', '.join(BOUNDS)}.",
        closing_text(
            '{"algorithm": "NAME", "complexity": "BOUND", "cost": number}',
            'NAME is BFS, Dijkstra, greedy or A*, and "cost" is that of a cheapest path. '
            "The name and the bound decide whether the answer is right.",
        ),
    ])  # fmt: skip


def canonical(problem: SearchChoice) -> str:
    """A rotated map may have another winner through tie-breaks. It still gets the same split."""
    rules = problem.grid.neighbours, problem.weight
    return raster_form(
        rules, free_mask(problem.grid), [problem.cost], (problem.start, problem.goal), False
    )


def _always(name: str) -> Callable[[SearchChoice], str]:
    return lambda _: dumps(choice(name))


def guess(_: SearchChoice, rng: Random) -> str:
    return dumps(choice(rng.choice(list(COMPLEXITY))))


def picture(task: Task[SearchChoice], attempt: Attempt | None) -> Scene:
    """The winner's path, and the path that the reply's algorithm returns."""
    problem = task.problem
    best = run_search(problem, winners(task.optimum)[0])
    chosen = read_attempt(
        attempt, lambda answer: run_search(problem, search_choice.read_algorithm(answer))
    )
    results = (
        "{name}: cost {cost}, {expansions} expansions".format(name=name, **task.optimum[name])
        for name in COMPLEXITY
    )
    return Scene(
        squares(problem.grid, problem.cost),
        optimal=[best.path] if best else [],
        plan=[chosen.path] if chosen else [],
        markers=end_markers(problem.start, problem.goal),
        notes=[
            f"{problem.grid.neighbours} neighbours; numbers: cost of entering; "
            f"heuristic weight {problem.weight}",
            *results,
        ],
    )


def reasoning_trace(task: Task[SearchChoice]) -> ReasoningTrace:
    grid, entry, start, goal, weight = task.problem
    for name, (_, by_estimate) in PRIORITIES.items():
        if (run := run_search(task.problem, name)) is None:
            return None
        yield f"{name}:\n1. {cell_name(start)}"
        for number, (before, cell, cost) in enumerate(run.expanded[1:], 2):
            price = entry[cell[0]][cell[1]]
            left = f", h {weight * open_moves(grid.neighbours, cell, goal)}" * by_estimate
            move = f"{cell_name(before)} to {cell_name(cell)}"
            yield f"{number}. {move}: {cost - price}+{price}={cost}{left}"
        yield f"{name} finds a cost of {run.cost} in {len(run.expanded)} expansions."
    best = loads(task.answer)["algorithm"]
    yield f"Of those with the cheapest path, none expands fewer cells than {best}."
    yield f"It takes {COMPLEXITY[best]}."
    return task.answer


MAKER = Maker(
    solve=or_refuse(try_solving, WALLED_OFF),
    reasoning_trace=reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda problem, _: (
        1 + bisect_left(CELLS_BY_DIFFICULTY, len(problem.grid.free_cells()))
    ),
    baselines={f"always {name}": _always(name) for name in reversed(list(COMPLEXITY))},
    guess=guess,
    picture=picture,
    views=grid_views(
        prompt, lambda it: (it.grid, {TERRAIN_COST: it.cost}, end_markers(it.start, it.goal))
    ),
    essay=ESSAY,
)


# The sampler. Within a difficulty every map has the same size, neighbours, weight, number of
# walls, set of costs and distance between its ends, so none of these hints at the winner.


# The winner expands this many cells fewer than any other search that finds a cheapest path.
MIN_LEAD = 2
WALLS = 0.17
WEIGHT = 6
COSTS = (1, 2, 3, 6)
# An expensive goal makes Dijkstra and A* expand more cells, which gives BFS a chance.
GOAL_COST = 30
# By difficulty: height, width, neighbours and the moves between the ends on an empty grid.
MAPS = ((4, 5, 4, 3), (5, 6, 4, 4), (6, 7, 8, 4), (7, 8, 4, 6), (8, 9, 8, 5))


def propose(winner: str, seed: int, difficulty: int) -> Any:
    rng = Random(seed)
    height, width, neighbours, apart = MAPS[difficulty - 1]
    rows = obstacles(rng, height, width, WALLS, 3)
    grid, cost = Grid(tuple(rows), neighbours), [[1] * width for _ in range(height)]
    free = sorted(grid.free_cells(), key=lambda _: rng.random())
    start = rng.choice(free)
    goals = [at for at in free if open_moves(neighbours, start, at) == apart]
    if winner == "BFS":
        goals, cheap = _for_bfs(SearchChoice(grid, cost, start, start, WEIGHT), goals)
        free.sort(key=lambda at: at not in cheap)
    if not goals:
        return None
    goal = rng.choice(goals)
    free.remove(goal)
    cost[goal[0]][goal[1]] = GOAL_COST
    for index, (row, column) in enumerate(free):
        cost[row][column] = COSTS[index * len(COSTS) // len(free)]
    return {
        "grid": rows,
        "neighbours": neighbours,
        "cost": cost,
        "start": list(start),
        "goal": list(goal),
        "weight": WEIGHT,
    }


def _for_bfs(problem: SearchChoice, goals: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """A goal to which BFS and greedy search take different paths, and the cells to make cheap.

    On a purely random map BFS wins about once in a thousand.
    """
    for goal in goals:
        trip = problem._replace(goal=goal)
        by_bfs, by_greedy = run_search(trip, "BFS"), run_search(trip, "greedy")
        if by_bfs and by_greedy and by_bfs.path != by_greedy.path:
            return [goal], [at for at in by_bfs.path if at not in by_greedy.path]
    return [], []


def wins_clearly(winner: str, _: SearchChoice, best: Solution) -> bool:
    ranks = {name: (run["cost"], run["expansions"]) for name, run in best.optimum.items()}
    cost, expansions = ranks.pop(winner)
    return all(rank >= (cost, expansions + MIN_LEAD) for rank in ranks.values())


# In the tier `algorithms`, each kind's weights add up to 12 for each difficulty.
STRATA = [
    Stratum(
        search_choice.KIND,
        difficulty,
        RejectionSampler(partial(propose, name), partial(wins_clearly, name), solve=try_solving),
        3,
        name,
    )
    for difficulty, name in product(DIFFICULTIES, COMPLEXITY)
]
