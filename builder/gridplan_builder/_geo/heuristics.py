"""`heuristics-v1`: its answer, prompt, lazy policies and picture."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from gridplan._answers import Cell, Malformed, read_object
from gridplan._json import dumps
from gridplan._kinds.geo.heuristics import Estimates, path_cost, read_counterexamples
from gridplan._kinds.geo.outcome import Illegal
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo import paths
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_picture import as_far_as_legal
from gridplan_builder._geo.grounds import description, ground_form, ground_scene
from gridplan_builder._geo.ways import costs_to, links, tour
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import GOAL, Marker, Scene

CELLS_BY_DIFFICULTY = (20, 36, 49, 72)
FORMULAS = {
    "manhattan": "(dr + dc), a multiple of the Manhattan distance",
    "octile": "(max(dr, dc) + (sqrt(2) - 1) * min(dr, dc)), a multiple of the octile distance",
    "euclidean": "sqrt(dr^2 + dc^2), a multiple of the Euclidean distance",
    "chebyshev": "max(dr, dc), a multiple of the Chebyshev distance",
}


def submission(estimates: Estimates, refuted: Mapping[str, Sequence[Cell]]) -> str:
    admissible = [name for name in estimates.heuristics if name not in refuted]
    return dumps({"admissible": admissible, "counterexamples": refuted})


def solve(estimates: Estimates) -> Solution:
    """Each counterexample begins at the cheapest cell that gives one."""
    ground, goal, refuted = estimates.ground, estimates.goal, {}
    costs = costs_to(ground, [goal])
    for name in estimates.heuristics:
        if at := next((at for at in costs if estimates.refutes(name, at, costs[at])), None):
            refuted[name] = tour(ground, [at, goal])
    optimum = [name not in refuted for name in estimates.heuristics]
    return Solution(optimum, submission(estimates, refuted))


def _listed(estimates: Estimates) -> list[str]:
    return [
        f"{name} = {scale} * {FORMULAS[metric]}"
        for name, (metric, scale) in estimates.heuristics.items()
    ]


def prompt(estimates: Estimates) -> str:
    return "\n\n".join([
        "Decide which of the heuristics below are admissible on this map for the goal "
        f"{text.cell_text(estimates.goal)}, and give a counterexample to each of the others.",
        *description(estimates.ground),
        "\n".join([
            "With dr and dc the numbers of rows and of columns by which a cell differs from the "
            "goal, the heuristics are:",
            *_listed(estimates),
        ]),
        "A heuristic is admissible if at no free cell it exceeds the cost of the cheapest path "
        "from that cell to the goal; cells with no such path do not count. "
        "A counterexample is any legal path, from a free cell of your "
        "choice to the goal, whose cost is less than the heuristic's value at its first cell. "
        "Values within 0.000001 of each other count as equal.",
        text.closing(
            '{"admissible": ["NAME", ...], "counterexamples": {"NAME": [[row, column], ...], ...}}',
            "A NAME is h1, h2 and so on. Each heuristic must be in exactly one of the two fields, "
            "and a counterexample lists every cell of its path in order, ending with the goal.",
        ),
    ])  # fmt: skip


def canonical(estimates: Estimates) -> str:
    return ground_form(estimates.ground, sorted(estimates.heuristics.values()), [estimates.goal])


def _trying(estimates: Estimates, tried: Sequence[Sequence[Cell]]) -> str:
    """Calls each heuristic admissible unless one of these paths refutes it."""
    arrived = (path for path in tried if path[-1] == estimates.goal)
    priced = [(path, path_cost(estimates.ground, "", path)) for path in arrived]
    refuted = {
        name: path
        for name in estimates.heuristics
        for path, cost in priced
        if estimates.refutes(name, path[0], cost)
    }
    return submission(estimates, refuted)


def next_to_the_goal(estimates: Estimates) -> str:
    goal = estimates.goal
    return _trying(estimates, [[at, goal] for at in links(estimates.ground)[goal]])


def head_for_the_goal(estimates: Estimates) -> str:
    """From the farthest cell, where the estimates are highest."""
    grid, goal = estimates.ground.grid, estimates.goal
    farthest = max(grid.free_cells(), key=paths.squared_distance(goal))
    return _trying(estimates, [paths.head_for_goal(grid, farthest, goal)])


def guess(estimates: Estimates, rng: Random) -> str:
    grid = estimates.ground.grid
    refuted = {
        name: paths.wander(rng.choice(grid.free_cells()), estimates.goal, grid.steps, rng)
        for name in estimates.heuristics
        if rng.random() < 0.5
    }
    return submission(estimates, refuted)


def picture(task: Task[Estimates], attempt: Attempt | None) -> Scene:
    estimates, given = task.problem, {}
    notes = [
        f"{line}: {'admissible' if admissible else 'not admissible'}"
        for line, admissible in zip(_listed(estimates), task.optimum, strict=True)
    ]
    scene = ground_scene(estimates.ground, [Marker(estimates.goal, GOAL, "G")], notes)
    best = read_counterexamples(estimates, read_object(task.answer))
    scene = replace(scene, optimal=list(best.values()))
    if attempt is None:
        return scene
    with suppress(Malformed):
        given = read_counterexamples(estimates, read_object(attempt.submission))
    plan, failure = [], None
    for name, path in given.items():
        try:
            cost = path_cost(estimates.ground, name, path)
        except Illegal:
            plan.append(as_far_as_legal(estimates.ground.grid, path, attempt))
            return replace(scene, plan=plan, failure=plan[-1][-1])
        plan.append(path)
        if path[-1] != estimates.goal:
            return replace(scene, plan=plan, failure=path[-1])
        if not estimates.refutes(name, path[0], cost):
            failure = failure or path[0]
    return replace(scene, plan=plan, failure=failure)


def difficulty(estimates: Estimates, _: Solution) -> int:
    return 1 + bisect_left(CELLS_BY_DIFFICULTY, len(estimates.ground.grid.free_cells()))


MAKER = Maker(
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=difficulty,
    shortcuts={"head for the goal": head_for_the_goal, "look next to the goal": next_to_the_goal},
    guess=guess,
    picture=picture,
    essay=ESSAY,
)
