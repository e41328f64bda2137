"""The best round trip, by branch and cut over HiGHS's linear programs.

Each program starts from the last one's basis. HiGHS's own integer search cannot take cuts as it
goes, or be interrupted, and takes ten times as long.
"""

import math
from heapq import heappop, heappush
from itertools import count
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from gridplan_builder._tasks.search import TooLarge
from .cuts import WHOLE, Cut, Legs, Mask, Vector, violated_cuts

MAX_SECONDS = 120
# Wider than HiGHS's own tolerances, so that a bound is never trusted to its last digits.
SOLVER_TOLERANCE = 1e-4


class Program(NamedTuple):
    """Minimises `loss`, with `rows` at most `most`. The variables are the legs, then the stops."""

    legs: Legs
    loss: Vector
    required: Mask
    """The stops that must be visited."""
    rows: Vector
    most: Vector


class Relaxed(NamedTuple):
    loss: float
    values: Vector
    reduced_costs: Vector


class _Model:
    """A program's relaxation on some of its variables. It adds its cuts to the shared list."""

    def __init__(self, program: Program, kept: Mask, cuts: list[Cut]) -> None:
        from highspy import Highs

        self._legs, self._cuts = program.legs.only(kept[: -program.legs.size]), cuts
        self.loss, self._all = program.loss[kept], np.arange(kept.sum(), dtype=np.int32)
        self.required = np.r_[np.zeros(len(self._legs.prices), bool), program.required]
        self._highs: Any = Highs()  # type: ignore[no-untyped-call]
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.addVars(len(self._all), self.required, np.ones(len(self._all)))
        self._highs.changeColsCost(len(self._all), self._all, self.loss)
        degrees = self._legs.degrees()
        self._add(degrees, np.zeros(len(degrees)), least=0)
        self._add(program.rows[:, kept], program.most)
        self._add_cuts(cuts)

    def _add(self, rows: Vector, most: Any, least: float = -math.inf) -> None:
        if len(rows):
            row, column = np.nonzero(rows)
            starts = np.searchsorted(row, np.arange(len(rows)))
            lower = np.full(len(rows), least)
            self._highs.addRows(len(rows), lower, most, len(row), starts, column, rows[row, column])

    def _add_cuts(self, cuts: list[Cut]) -> None:
        self._add(np.array([cut.row(self._legs) for cut in cuts]), [cut.most for cut in cuts])

    def solve(self, forced: Mask, allowed: Mask, ceiling: float, deadline: float) -> Relaxed | None:
        """With every cut that can be found. `None` if no solution is within the ceiling."""
        highs, size = self._highs, self._legs.size
        highs.changeColsBounds(len(self._all), self._all, forced, allowed)
        while monotonic() < deadline:
            highs.run()
            status, loss = highs.getModelStatus().name, highs.getObjectiveValue()
            if status == "kInfeasible" or (status == "kOptimal" and loss > ceiling):
                return None
            if status != "kOptimal":
                raise RuntimeError(f"HiGHS ended a linear program with the status {status}")
            solution = highs.getSolution()
            values = np.array(solution.col_value)
            if not (violated := violated_cuts(self._legs, values[:-size], values[-size:])):
                return Relaxed(loss, values, np.array(solution.col_dual))
            self._add_cuts(violated)
            self._cuts += violated
        raise TooLarge(MAX_SECONDS, "seconds")


class BranchAndCut:
    def __init__(self, program: Program) -> None:
        self._program, self._cuts, self._deadline = program, list[Cut](), monotonic() + MAX_SECONDS
        everything = np.ones(len(program.loss), bool)
        model = _Model(program, everything, self._cuts)
        root = model.solve(model.required, everything, math.inf, self._deadline)
        self.bound = root.loss if root else math.inf
        self._reduced_costs = root.reduced_costs if root else program.loss

    def best(self, ceiling: float, gain: float) -> Mask | None:
        """The variables of the best trip whose loss is at most `ceiling`.

        A trip counts as better only if its loss is less by `gain`. The lowest bound goes first.
        """
        if self.bound == math.inf or self.bound > ceiling:
            return None
        # A variable whose reduced cost exceeds the gap cannot change in a trip below the ceiling.
        kept = self._reduced_costs <= ceiling - self.bound + SOLVER_TOLERANCE
        size = self._program.legs.size
        kept[-size:] = True
        model, order, best = _Model(self._program, kept, self._cuts), count(0, -1), None
        branches = [(self.bound, next(order), model.required, np.ones(len(model.loss), bool))]
        while branches and branches[0][0] <= ceiling:
            *_, forced, allowed = heappop(branches)
            if not (found := model.solve(forced, allowed, ceiling, self._deadline)):
                continue
            doubt = np.minimum(found.values, 1 - found.values)
            if doubt.max() < WHOLE:
                best = kept.copy()
                best[kept] = chosen = found.values > 0.5
                ceiling = math.fsum(model.loss[chosen].tolist()) - gain
                continue
            gap = ceiling - found.loss + SOLVER_TOLERANCE
            forced, allowed = (
                forced | allowed & (-found.reduced_costs > gap),
                allowed & (forced | (found.reduced_costs <= gap)),
            )
            weights = np.where(doubt < WHOLE, -1, doubt * (abs(model.loss) + WHOLE))
            # Whether a stop is visited moves the bound more than any one leg.
            if (weights[-size:] > 0).any():
                weights[:-size] = -1
            one = np.arange(len(doubt)) == weights.argmax()
            heappush(branches, (found.loss, next(order), forced, allowed & ~one))
            heappush(branches, (found.loss, next(order), forced | one, allowed))
        return best
