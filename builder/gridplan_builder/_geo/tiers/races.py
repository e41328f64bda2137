"""Maps on which a chosen search wins.

Within a difficulty every map has the same size, neighbours, weight, number of walls, stock of
costs and distance between its ends, so none of these hints at the winner.
"""

from functools import cache
from random import Random
from typing import Any

from gridplan._answers import Cell
from gridplan._kinds.geo.grid import Grid
from gridplan._kinds.geo.search_choice import Race
from gridplan_builder._geo.landscape import obstacles
from gridplan_builder._geo.races import open_moves, run
from gridplan_builder._geo.search_choice import solution
from gridplan_builder._makers import Solution

# The winner expands this many cells fewer than any other search that finds a cheapest path.
LEAD = 2
WALLS = 0.17
WEIGHT = 6
COSTS = (1, 2, 3, 6)
# A dear goal makes Dijkstra and A* look round before they accept it, which gives BFS a chance.
GOAL_COST = 30
# By difficulty: height, width, neighbours and the moves between the ends on an empty grid.
COURSES = ((4, 5, 4, 3), (5, 6, 4, 4), (6, 7, 8, 4), (7, 8, 4, 6), (8, 9, 8, 5))


def propose(winner: str, seed: int, difficulty: int) -> Any:
    rng = Random(seed)
    height, width, neighbours, apart = COURSES[difficulty - 1]
    rows = obstacles(rng, height, width, WALLS, 3)
    grid, cost = Grid(tuple(rows), neighbours), [[1] * width for _ in range(height)]
    free = sorted(grid.free_cells(), key=lambda _: rng.random())
    start = rng.choice(free)
    goals = [at for at in free if open_moves(neighbours, start, at) == apart]
    if winner == "BFS":
        goals, cheap = _for_bfs(Race(grid, cost, start, start, WEIGHT), goals)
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


def _for_bfs(race: Race, goals: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """A goal to which BFS and greedy search take different paths, and the cells to make cheap.

    On a map drawn blindly BFS wins about once in a thousand.
    """
    steps = cache(race.grid.steps)
    for goal in goals:
        wide, eager = (run(race._replace(goal=goal), name, steps) for name in ("BFS", "greedy"))
        if wide and eager and wide.path != eager.path:
            return [goal], [at for at in wide.path if at not in eager.path]
    return [], []


def won_by(winner: str, race: Race) -> Solution | None:
    """The solution if `winner` wins clearly. It stops at the first search that spoils that."""
    steps = cache(race.grid.steps)
    if (best := run(race, winner, steps)) is None:
        return None
    runs = {winner: best}
    for name in ("A*", "greedy", "Dijkstra", "BFS"):
        if name != winner:
            other = run(race, name, steps)
            if not other or other[:2] < (best.cost, best.expansions + LEAD):
                return None
            runs[name] = other
    return solution(runs)
