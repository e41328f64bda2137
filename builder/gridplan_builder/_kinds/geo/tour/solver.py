"""The cheapest order of stops, proved by Dantzig, Fulkerson and Johnson's integer program.

Which of several cheapest orders the proof meets may change with HiGHS's version, so only its cost
is used. The order is the first at that cost that a seeded local search finds.
"""

import math
from itertools import islice

import numpy as np

from gridplan_builder._tasks.search import TooLarge
from .branching import SOLVER_TOLERANCE, BranchAndCut, Program
from .cuts import Legs
from .heuristics import CostMatrix, Order, iterated_search, tolerance_for

MAX_KICKS = 100_000


def cheapest_order(costs: CostMatrix) -> Order:
    """Raises `TooLarge` past the limits of effort."""
    search = iterated_search(costs)
    # A good tour to begin with lets the solver rule out most legs.
    *_, (known, _) = islice(search, 1 + len(costs))
    least = least_cost(costs, known)
    for cost, order in islice(search, MAX_KICKS):
        if cost <= least + tolerance_for(least):
            return order
    raise TooLarge(MAX_KICKS, "tours")


def least_cost(costs: CostMatrix, known: float) -> float:
    """The optimum. `known` is the cost of any tour."""
    if (size := len(costs)) < 4:
        return known
    # With integer costs, a cheaper tour is cheaper by 1. Otherwise a tie is not worth a branch.
    gain = 1 - SOLVER_TOLERANCE if (costs == costs.round()).all() else tolerance_for(known)
    legs = Legs.between(costs)
    loss = np.r_[legs.prices, np.zeros(size)]
    program = Program(legs, loss, np.ones(size, bool), np.zeros((0, len(loss))), np.zeros(0))
    best = BranchAndCut(program).best(known - gain, gain)
    return known if best is None else math.fsum(loss[best].tolist())
