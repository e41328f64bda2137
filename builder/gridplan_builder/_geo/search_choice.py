"""`search-choice-v1`: its answer, prompt, lazy policies and picture."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from contextlib import suppress
from random import Random

from gridplan._answers import Malformed, read_object
from gridplan._errors import TaskError
from gridplan._json import dumps
from gridplan._kinds.geo.search_choice import (
    COMPLEXITY,
    HEAP,
    LINEAR,
    Race,
    read_algorithm,
    winners,
)
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_picture import end_markers, squares
from gridplan_builder._geo.lattice import free_mask
from gridplan_builder._geo.races import Run, run
from gridplan_builder._geo.raster_form import raster_form
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import Scene

CELLS_BY_DIFFICULTY = (20, 30, 42, 56)
BOUNDS = ("O(log V)", LINEAR, HEAP, "O(V E)", "O(2^V)")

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


def choice(name: str) -> dict[str, object]:
    return {"algorithm": name, "complexity": COMPLEXITY[name]}


def solution(runs: Mapping[str, Run]) -> Solution:
    optimum = {name: {"cost": cost, "expansions": count} for name, (cost, count, _) in runs.items()}
    best = winners(optimum)[0]
    return Solution(optimum, dumps(choice(best) | {"cost": runs[best].cost}))


def solve(race: Race) -> Solution:
    runs = {name: found for name in COMPLEXITY if (found := run(race, name))}
    if not runs:
        raise TaskError("spec.grid has no path from the start to the goal; remove a wall")
    return solution(runs)


def prompt(race: Race) -> str:
    grid, straight = race.grid, race.grid.neighbours == 4
    order = "up, down, left, right" + (
        "" if straight else ", up-left, up-right, down-left, down-right"
    )
    return "\n\n".join([
        text.opening("the best algorithm for a search", grid, race.start, race.goal),
        text.layer("Terrain cost of each cell", grid, race.cost),
        f"{text.move_rules(grid)} {'A move' if straight else 'Any move, straight or diagonal,'} "
        "costs the terrain cost of the cell entered. A cell's heuristic is "
        f"h = {race.weight} * {'(dr + dc)' if straight else 'max(dr, dc)'}, where dr and dc are "
        "the numbers of rows and of columns by which it differs from the goal. "
        "It may or may not be admissible.",
        SEARCHES.format(order=order),
        "Of the searches that return a cheapest path on this map, which makes the fewest "
        "expansions? If several tie, name any of them. Also give its worst-case time on a graph of "
        "V vertices and E edges, where BFS uses a queue and the others a binary heap: the "
        f"tightest that holds of {', '.join(BOUNDS)}.",
        text.closing(
            '{"algorithm": "NAME", "complexity": "BOUND", "cost": number}',
            'NAME is BFS, Dijkstra, greedy or A*, and "cost" is that of a cheapest path. '
            "The name and the bound decide whether the answer is right.",
        ),
    ])  # fmt: skip


def canonical(race: Race) -> str:
    """Tie-breaks can give a turned map another winner, but it must not reach another split."""
    rules = race.grid.neighbours, race.weight
    return raster_form(rules, free_mask(race.grid), [race.cost], (race.start, race.goal), False)


def _always(name: str) -> Callable[[Race], str]:
    return lambda _: dumps(choice(name))


def guess(_: Race, rng: Random) -> str:
    return dumps(choice(rng.choice(list(COMPLEXITY))))


def picture(task: Task[Race], attempt: Attempt | None) -> Scene:
    """The winner's path, and the path that the reply's algorithm returns."""
    race, chosen = task.problem, None
    best = run(race, winners(task.optimum)[0])
    if attempt:
        with suppress(Malformed):
            chosen = run(race, read_algorithm(read_object(attempt.submission)))
    results = (
        "{name}: cost {cost}, {expansions} expansions".format(name=name, **task.optimum[name])
        for name in COMPLEXITY
    )
    return Scene(
        squares(race.grid, race.cost),
        optimal=[best.path] if best else [],
        plan=[chosen.path] if chosen else [],
        markers=end_markers(race.start, race.goal),
        notes=[
            f"{race.grid.neighbours} neighbours; numbers: cost of entering; "
            f"heuristic weight {race.weight}",
            *results,
        ],
    )


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda race, _: 1 + bisect_left(CELLS_BY_DIFFICULTY, len(race.grid.free_cells())),
    shortcuts={f"always {name}": _always(name) for name in reversed(list(COMPLEXITY))},
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
