"""A spec's moves and least costs, worked out with none of the project's code."""

import json
import math
from itertools import product

import gridplan
from gridplan_builder import make_task
from tests.support.samples import sampled


def tasks(tier, kind, hardest=5, each=None):
    """The spec, optimum and row of some sampled tasks."""
    found = [
        (json.loads(row["spec"]), json.loads(row["optimum"]), row)
        for row in (sampled("geo", tier, each) if each else sampled("geo", tier))
        if row["kind"] == kind and row["difficulty"] <= hardest
    ]
    assert found
    return found


def optimum_or_none(kind, spec):
    try:
        return json.loads(make_task(kind, spec)["optimum"])
    except gridplan.TaskError:
        return None


def free_cells(spec):
    rows = spec["grid"]
    return [(r, c) for r, row in enumerate(rows) for c, letter in enumerate(row) if letter == "."]


def step_cost(spec, here, there):
    (r, c), (s, d) = here, there
    cost = math.dist(here, there)
    if relief := spec.get("elevation"):
        run = math.hypot((d - c) * relief["cell_size"][0], (s - r) * relief["cell_size"][1])
        rise = relief["metres"][s][d] - relief["metres"][r][c]
        if rise / run > relief.get("max_slope_up", math.inf):
            return None
        cost = 0.72 * run + rise * (6 if rise >= 0 else -1.9998 if rise / run < -0.2125 else 1.9998)
        if relief["model"] == "climb":
            cost = run + relief["climb_cost"] * max(rise, 0)
    if terrain := spec.get("terrain"):
        left, entered = terrain["cost"][r][c], terrain["cost"][s][d]
        cost *= entered if terrain["charge"] == "entered" else (left + entered) / 2
    return cost


def moves(spec):
    """The cost of each legal move, by its two cells."""
    free = set(free_cells(spec))
    longest = 1 if spec["neighbours"] == 4 else 1.5
    return {
        (a, b): cost
        for a, b in product(sorted(free), repeat=2)
        if 0 < math.dist(a, b) <= longest
        and {(a[0], b[1]), (b[0], a[1])} <= free
        and (cost := step_cost(spec, a, b)) is not None
    }


def least_costs(spec):
    """Floyd and Warshall's algorithm."""
    cells, steps = free_cells(spec), moves(spec)
    least = {a: {b: steps.get((a, b), 0 if a == b else math.inf) for b in cells} for a in cells}
    for via, a in product(cells, repeat=2):
        first, onward = least[a][via], least[via]
        least[a] = {b: min(known, first + onward[b]) for b, known in least[a].items()}
    return least


def random_ground(rng, height, width):
    """A small map with any mix of diagonals and terrain, and at least six free cells."""
    walls = rng.sample(range(height * width), rng.randint(0, 2))
    rows = ["".join(".#"[r * width + c in walls] for c in range(width)) for r in range(height)]
    spec = {"grid": rows, "neighbours": rng.choice((4, 8))}
    if rng.random() < 0.7:
        cost = [[rng.randint(1, 3) for _ in range(width)] for _ in range(height)]
        spec["terrain"] = {"cost": cost, "charge": rng.choice(("entered", "mean"))}
    return spec
