"""Second solvers for tours and rescues, on costs that scipy's plain Dijkstra gives."""

import math
from collections import defaultdict

from ortools.sat.python import cp_model
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from tests.support.oracles.ground import free_cells, step_cost


def costs_between(spec, cells):
    index = {cell: n for n, cell in enumerate(free_cells(spec))}
    legs = {}
    for (r, c), n in index.items():
        for s in (r - 1, r, r + 1):
            for d in (c - 1, c, c + 1):
                near = (s, d) != (r, c) and (spec["neighbours"] == 8 or s == r or d == c)
                if near and {(s, d), (r, d), (s, c)} <= index.keys():
                    legs[n, index[s, d]] = step_cost(spec, (r, c), (s, d))
    legs = {leg: cost for leg, cost in legs.items() if cost is not None and cost < math.inf}
    graph = coo_array((list(legs.values()), tuple(zip(*legs, strict=True))), (len(index),) * 2)
    wanted = [index[tuple(cell)] for cell in cells]
    return dijkstra(graph.tocsr(), indices=wanted)[:, wanted].tolist()


def tour_by_cp_sat(costs):
    """Costs must be whole."""
    model, stops = cp_model.CpModel(), range(len(costs))
    arcs = [(a, b, model.new_bool_var("")) for a in stops for b in stops if a != b]
    model.add_circuit(arcs)
    model.minimize(sum(round(costs[a][b]) * used for a, b, used in arcs))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


def rescue_by_layers(spec):
    """Dynamic programming over the victims still open. It drops only the plans that another beats
    on both time and value, at the same victim and with the same ones open."""
    victims = spec["victims"]
    costs = costs_between(spec, [spec["base"], *(each["at"] for each in victims)])
    due = [
        0,
        *(min(v["deadline"], spec["time_limit"] - costs[n][0]) for n, v in enumerate(victims, 1)),
    ]
    best, layer = 0, {(0, tuple(range(1, len(costs)))): [(0, 0)]}
    while layer:
        following = defaultdict(list)
        for (at, left), plans in layer.items():
            most = -1
            for time, lost in sorted(plans):
                if -lost <= most:
                    continue
                best = max(best, most := -lost)
                for n in left:
                    if (then := time + costs[at][n]) <= due[n] + 1e-7:
                        still = tuple(
                            k for k in left if k != n and then + costs[n][k] <= due[k] + 1e-7
                        )
                        following[n, still].append((then, lost - victims[n - 1]["value"]))
        layer = following
    return best


def rescue_by_cp_sat(spec):
    """The most value on a circuit within the time limit, with the deadlines left out."""
    from ortools.sat.python import cp_model

    costs = costs_between(spec, [spec["base"], *(each["at"] for each in spec["victims"])])
    model, stops = cp_model.CpModel(), range(len(costs))
    legs = {(a, b): model.new_bool_var("") for a in stops for b in stops if a or b}
    model.add_circuit([(a, b, used) for (a, b), used in legs.items()])
    model.add(sum(int(costs[a][b]) * used for (a, b), used in legs.items()) <= spec["time_limit"])
    model.maximize(sum(v["value"] * (1 - legs[k, k]) for k, v in enumerate(spec["victims"], 1)))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
    assert solver.solve(model) == cp_model.OPTIMAL
    return round(solver.objective_value)
