"""`heuristics-v1`: its solver, prompt, baselines, picture and sampler."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from random import Random
from typing import Any

from gridplan._data.views import TEXT
from gridplan._grading.answers import Cell, read_object
from gridplan._grading.json_text import dumps, whole
from gridplan._grading.rules import Illegal, Task
from gridplan._kinds.geo import heuristics
from gridplan._kinds.geo.heuristics import KIND, Heuristic, HeuristicSet
from gridplan._kinds.geo.shared.grid import Grid
from gridplan._kinds.geo.shared.ground import parse_ground
from gridplan_builder._drawing.scene import GOAL, Marker, Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum, defeats
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, Solution
from gridplan_builder._tasks.search import greedy_walk, random_walk
from .shared.canonical import ground_form
from .shared.grid_picture import drawn_path, ground_scene, ground_views, read_attempt
from .shared.grid_search import costs_to, links, on_grid, path_through, squared_distance
from .shared.random_maps import obstacles, patches
from .shared.reasoning import ESSAY
from .shared.text import cell_text, closing_text, ground_text

CELLS_BY_DIFFICULTY = (20, 36, 49, 72)
FORMULAS = {
    "manhattan": "(dr + dc), a multiple of the Manhattan distance",
    "octile": "(max(dr, dc) + (sqrt(2) - 1) * min(dr, dc)), a multiple of the octile distance",
    "euclidean": "sqrt(dr^2 + dc^2), a multiple of the Euclidean distance",
    "chebyshev": "max(dr, dc), a multiple of the Chebyshev distance",
}


def submission(problem: HeuristicSet, refuted: Mapping[str, Sequence[Cell]]) -> str:
    admissible = [name for name in problem.heuristics if name not in refuted]
    return dumps({"admissible": admissible, "counterexamples": refuted})


def solve(problem: HeuristicSet) -> Solution:
    """Each counterexample begins at the cheapest cell that gives one."""
    ground, goal, refuted = problem.ground, problem.goal, {}
    costs = costs_to(ground, goal)
    for name in problem.heuristics:
        if at := next((at for at in costs if problem.refutes(name, at, costs[at])), None):
            refuted[name] = path_through(ground, [at, goal])
    optimum = [name not in refuted for name in problem.heuristics]
    return Solution(optimum, submission(problem, refuted))


def _listed(problem: HeuristicSet) -> list[str]:
    return [
        f"{name} = {scale} * {FORMULAS[metric]}"
        for name, (metric, scale) in problem.heuristics.items()
    ]


def prompt(problem: HeuristicSet, view: str = TEXT) -> str:
    return "\n\n".join([
        "Decide which of the heuristics below are admissible on this map for the goal "
        f"{cell_text(problem.goal)}, and give a counterexample to each of the others.",
        *ground_text(problem.ground, view),
        "\n".join([
            "With dr and dc the numbers of rows and of columns by which a cell differs from the "
            "goal, the heuristics are:",
            *_listed(problem),
        ]),
        "A heuristic is admissible if at no free cell it exceeds the cost of the cheapest path "
        "from that cell to the goal; cells with no such path do not count. "
        "A counterexample is any legal path, from a free cell of your "
        "choice to the goal, whose cost is less than the heuristic's value at its first cell. "
        "Values within 0.000001 of each other count as equal.",
        closing_text(
            '{"admissible": ["NAME", ...], "counterexamples": {"NAME": [[row, column], ...], ...}}',
            "A NAME is h1, h2 and so on. Each heuristic must be in exactly one of the two fields, "
            "and a counterexample lists every cell of its path in order, ending with the goal.",
        ),
    ])  # fmt: skip


def canonical(problem: HeuristicSet) -> str:
    return ground_form(problem.ground, sorted(problem.heuristics.values()), [problem.goal])


def _trying(problem: HeuristicSet, tried: Sequence[Sequence[Cell]]) -> str:
    """Calls each heuristic admissible unless one of these paths refutes it."""
    arrived = (path for path in tried if path[-1] == problem.goal)
    priced = [(path, heuristics.path_cost(problem.ground, "", path)) for path in arrived]
    refuted = {
        name: path
        for name in problem.heuristics
        for path, cost in priced
        if problem.refutes(name, path[0], cost)
    }
    return submission(problem, refuted)


def next_to_the_goal(problem: HeuristicSet) -> str:
    goal = problem.goal
    return _trying(problem, [[at, goal] for at in links(problem.ground)[goal]])


def head_for_the_goal(problem: HeuristicSet) -> str:
    """From the farthest cell, where the estimates are highest."""
    grid, goal = problem.ground.grid, problem.goal
    farthest = max(grid.free_cells(), key=partial(squared_distance, goal))
    return _trying(problem, [greedy_walk(on_grid(grid, farthest, goal))])


def guess(problem: HeuristicSet, rng: Random) -> str:
    grid = problem.ground.grid
    refuted = {
        name: random_walk(on_grid(grid, rng.choice(grid.free_cells()), problem.goal), rng)
        for name in problem.heuristics
        if rng.random() < 0.5
    }
    return submission(problem, refuted)


def picture(task: Task[HeuristicSet], attempt: Attempt | None) -> Scene:
    problem = task.problem
    notes = [
        f"{line}: {'admissible' if admissible else 'not admissible'}"
        for line, admissible in zip(_listed(problem), task.optimum, strict=True)
    ]
    scene = ground_scene(problem.ground, [Marker(problem.goal, GOAL, "G")], notes)
    best = heuristics.read_counterexamples(problem, read_object(task.answer))
    scene = replace(scene, optimal=list(best.values()))
    given = read_attempt(attempt, partial(heuristics.read_counterexamples, problem)) or {}
    plan, failure = [], None
    for name, path in given.items():
        try:
            cost = heuristics.path_cost(problem.ground, name, path)
        except Illegal:
            plan.append(drawn_path(scene, path, attempt))
            return replace(scene, plan=plan, failure=plan[-1][-1])
        plan.append(path)
        if path[-1] != problem.goal:
            return replace(scene, plan=plan, failure=path[-1])
        if not problem.refutes(name, path[0], cost):
            failure = failure or path[0]
    return replace(scene, plan=plan, failure=failure)


def difficulty(problem: HeuristicSet, _: Solution) -> int:
    return 1 + bisect_left(CELLS_BY_DIFFICULTY, len(problem.ground.grid.free_cells()))


FILTERS: Mapping[str, Policy[HeuristicSet]] = {
    "head for the goal": head_for_the_goal,
    "look next to the goal": next_to_the_goal,
}

MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    baselines=FILTERS,
    guess=guess,
    picture=picture,
    views=ground_views(prompt, lambda problem: [Marker(problem.goal, GOAL, "G")]),
    essay=ESSAY,
)


# The sampler.

# Height, width and neighbours.
MAPS = ((4, 5, 4), (6, 6, 4), (7, 7, 8), (8, 9, 4), (10, 10, 8))
# Which of three heuristics are admissible. Each is admissible in half of the patterns.
PATTERNS = [each for each in product((True, False), repeat=3) if any(each) and not all(each)]


def propose(pattern: tuple[bool, ...], seed: int, difficulty: int) -> Any:
    """Each scale is at least 3% above or below the largest admissible one."""
    rng, (height, width, neighbours) = Random(seed), MAPS[difficulty - 1]
    rows, low = obstacles(rng, height, width, 0.15, 3), rng.randint(1, 4)
    cost = patches(rng, height, width, [low, low + 1, low + 3, low + 5], 2)
    goal = rng.choice(Grid(tuple(rows)).free_cells())
    # An expensive goal keeps the counterexamples away from the cells next to it.
    cost[goal[0]][goal[1]] = low + 5
    spec = {"grid": rows, "neighbours": neighbours, "terrain": {"cost": cost, "charge": "entered"}}
    costs = costs_to(parse_ground(spec), goal)
    if len(costs) < 0.7 * height * width:
        return None
    listed = []
    for metric, admissible in zip(rng.sample(list(heuristics.METRICS), 3), pattern, strict=True):
        distance = Heuristic(metric, 1).estimate
        greatest = min(left / distance(at, goal) for at, left in costs.items() if left)
        shift = rng.uniform(0.03, 0.15)
        tenths = 10 * greatest * (1 - shift if admissible else 1 + shift)
        scale = (math.floor if admissible else math.ceil)(tenths) / 10
        listed.append({"metric": metric, "scale": whole(scale)})
    return spec | {"goal": list(goal), "heuristics": listed}


# In the tier `algorithms`, each kind's weights add up to 12 for each difficulty.
STRATA = [
    Stratum(
        KIND,
        difficulty,
        RejectionSampler(partial(propose, pattern), partial(defeats, KIND, FILTERS), batch=64),
        2,
        "admissible: " + " ".join(f"h{n}" for n, holds in enumerate(pattern, 1) if holds),
    )
    for difficulty, pattern in product(DIFFICULTIES, PATTERNS)
]
