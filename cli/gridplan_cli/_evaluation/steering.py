"""Which tier and level an adaptive run tries next, and when it has tried enough.

Long replies come back last, and they are more often wrong. So a result counts only once every
earlier task has its result too.
"""

import math
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridplan_cli._reporting.measure.crossing import half_level

Cell = tuple[str, int]
"""A tier and a level."""

MIN_TASKS = 60
MIN_AHEAD, SHARE_AHEAD = 10, 0.3
"""The tasks that may be started beyond those that count: at least so many, or this share."""
BELOW, ABOVE = 1, 0.6
"""Tasks lie up to this far from the estimate before rounding, so that they show the slope too.
Lower levels are cheaper."""
FAR = 1
"""A tier whose own level is further than this from the overall one gets tasks at both."""
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass
class Ticket:
    cell: Cell
    success: bool | None = None


class Steering:
    def __init__(self, levels: Mapping[str, Sequence[int]], precision: float) -> None:
        self._levels, self._precision = levels, precision
        self.counts: dict[Cell, tuple[int, float]] = {}
        self._ahead, self._started = deque[Ticket](), Counter[str]()
        self._counted = self._estimated_at = 0
        self._own: dict[str, float] = {}
        """The levels of the tiers for which they are not yet known well enough."""
        self.estimate: dict[str, Any] | None = None

    def start(self, cell: Cell) -> Ticket:
        self._started[cell[0]] += 1
        self._ahead.append(ticket := Ticket(cell))
        return ticket

    def finish(self, ticket: Ticket, success: bool) -> None:
        ticket.success = success
        while self._ahead and (first := self._ahead[0]).success is not None:
            tasks, solved = self.counts.get(first.cell, (0, 0))
            self.counts[self._ahead.popleft().cell] = tasks + 1, solved + first.success
            self._counted += 1

    def next_cell(self) -> Cell | None:
        """`None` while it waits for results, or once it has enough."""
        self._update()
        full = len(self._ahead) >= max(MIN_AHEAD, SHARE_AHEAD * self._counted)
        if full or self._started.total() >= self.tasks_needed:
            return None
        tier = min(self._levels, key=self._started.__getitem__)
        levels, turn = self._levels[tier], self._started[tier]
        aim = _aim(self.estimate)
        # The overall level needs every tier near it, however far the tier's own level is.
        if turn % 3 and abs((own := self._own.get(tier, aim)) - aim) > FAR:
            aim = own
        aim += (BELOW + ABOVE) * (turn * _GOLDEN % 1) - BELOW
        return tier, min(levels, key=lambda level: abs(level - aim))

    @property
    def tasks_needed(self) -> float:
        return self._needed(sorted({level for own in self._levels.values() for level in own}))

    @property
    def tasks_expected(self) -> float:
        """For a forecast, which takes the level to lie among those tried."""
        return self._needed(self.estimate["tried"] if self.estimate else [])

    def _needed(self, levels: Sequence[int]) -> float:
        """An interval narrows with the square root of the tasks."""
        if not self.estimate or self._estimated_at < MIN_TASKS:
            return math.inf
        return self._estimated_at * (_half_width(self.estimate, levels) / self._precision) ** 2

    def _update(self) -> None:
        """After every few results, and whenever no task is still running."""
        fresh = self._counted - self._estimated_at
        if fresh <= (self._counted / 10 if self._ahead else 0):
            return
        self._estimated_at, self.estimate = self._counted, half_level(self.counts, adaptive=True)
        self._own, wanted = {}, self._precision * math.sqrt(len(self._levels))
        for tier in {tier for tier, _ in self.counts}:
            counts = {cell: count for cell, count in self.counts.items() if cell[0] == tier}
            own = half_level(counts, adaptive=True)
            if _half_width(own, self._levels[tier]) > wanted:
                self._own[tier] = _aim(own)


def _aim(estimate: Mapping[str, Any] | None) -> float:
    if estimate is None:
        return -math.inf
    first, last = estimate["tried"]
    return float({"below": first - 1, "above": last + 1}.get(estimate["beyond"], estimate["level"]))


def _half_width(estimate: Mapping[str, Any], levels: Sequence[int]) -> float:
    """Where the interval runs off the ladder, its whole length on the ladder."""
    (low, high), (first, last) = estimate["interval"], estimate["tried"]
    if low is not None and high is not None:
        return float(high - low) / 2
    if (low is None and first > levels[0]) or (high is None and last < levels[-1]):
        return math.inf
    return float((last if high is None else high) - (first if low is None else low))
