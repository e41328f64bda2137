"""Brute force over the grid kinds' specs, sharing no code with their rules."""

import math
from itertools import pairwise, product


def simple_paths(start, goal, neighbours):
    """Every path from `start` to `goal` that repeats no place."""
    stack = [[tuple(start)]]
    while stack:
        path = stack.pop()
        if path[-1] == tuple(goal):
            yield path
        else:
            stack += [[*path, each] for each in neighbours(path[-1]) if each not in path]


def grid_paths(spec):
    grid = spec["grid"]
    free = {(r, c) for r, row in enumerate(grid) for c, letter in enumerate(row) if letter == "."}
    reach = 1.5 if spec.get("neighbours") == 8 else 1
    near = {
        a: [
            b for b in free if 0 < math.dist(a, b) <= reach and {(a[0], b[1]), (b[0], a[1])} <= free
        ]
        for a in free
    }
    return simple_paths(spec["start"], spec["goal"], near.get)


def crossing_step(spec, a, b):
    cost = math.dist(a, b)
    if relief := spec.get("elevation"):
        east, north = relief["cell_size"]
        length = math.hypot((a[1] - b[1]) * east, (a[0] - b[0]) * north)
        rise = relief["metres"][b[0]][b[1]] - relief["metres"][a[0]][a[1]]
        if not -relief.get("max_slope_down", 99) <= rise / length <= relief.get("max_slope_up", 99):
            return math.inf
        if relief["model"] == "hiking":
            k = 6 if rise >= 0 else -1.9998 if rise / length < -0.2125 else 1.9998
            cost = 0.72 * length + k * rise
        else:
            cost = length + rise * (relief["climb_cost"] if rise > 0 else -relief["descent_cost"])
    if terrain := spec.get("terrain"):
        old, new = (terrain["cost"][r][c] for r, c in (a, b))
        cost *= new if terrain["charge"] == "entered" else (old + new) / 2
        cost += sum(c.get("penalty", 0) for c in terrain["covers"] if old != new == c["cost"])
    return cost


def best_crossing(spec):
    costs = (sum(crossing_step(spec, *step) for step in pairwise(p)) for p in grid_paths(spec))
    return min(costs, default=math.inf)


def best_flight(spec):
    ground, layers = spec["ground"], spec["layers"]

    def banned(at):
        boxes = (zip(zone["from"], at, zone["to"], strict=True) for zone in spec["no_fly"])
        return any(all(low <= part <= high for low, part, high in box) for box in boxes)

    def price(a, b):
        level = layers[a[2]]["move_cost"]
        return {0: level, 1: spec["climb_cost"], -1: spec["descent_cost"]}[b[2] - a[2]]

    allowed = [
        (r, c, z)
        for r, c, z in product(range(len(ground)), range(len(ground[0])), range(len(layers)))
        if layers[z]["altitude"] >= ground[r][c] + spec["clearance"] and not banned((r, c, z))
    ]
    if tuple(spec["start"]) not in allowed:
        return math.inf
    near = {a: [b for b in allowed if math.dist(a, b) == 1] for a in allowed}
    flights = simple_paths(spec["start"], spec["goal"], near.get)
    return min((sum(price(*step) for step in pairwise(p)) for p in flights), default=math.inf)


def totals(spec):
    """Each simple path's totals, by criterion."""
    tables = [name for name in ("time", "risk", "cost") if name in spec]
    return [
        {"distance": len(path) - 1}
        | {name: sum(spec[name][r][c] for r, c in path[1:]) for name in tables}
        for path in grid_paths(spec)
    ]


def front(spec):
    points = {(each["time"], each["risk"]) for each in totals(spec)}
    return sorted(
        list(a) for a in points if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in points)
    )
