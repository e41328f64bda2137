"""The best order of victims by label setting, with sets of victims as the bits of an integer.

A label is a plan so far. It is dropped if another at the same stop is no later, has saved as much,
and can still save everyone that it can. Labels are taken in order of time, so only the value and
the open victims need comparing.
"""

from bisect import bisect_left
from heapq import heappop, heappush
from itertools import accumulate
from operator import getitem
from typing import Any

from gridplan._data.garbage import fewer_collections
from gridplan_builder._tasks.search import OBJECTS_BETWEEN_COLLECTIONS, TooLarge
from ..tour.heuristics import Order
from .heuristics import Schedule

MAX_LABELS = 2_000_000


class _Settled:
    """The labels kept at one stop, as a bitmap index: bit `n` of every integer is label `n`."""

    def __init__(self, victims: int, value_digits: int) -> None:
        self._all = 0
        self._with_open = [0] * victims
        self._with_digit = [0] * value_digits

    def add(self, value: int, victims: list[int]) -> bool:
        """Adds a label unless an earlier one dominates it, and says whether it did."""
        rivals, with_open, with_digit = self._all, self._with_open, self._with_digit
        for victim in victims:
            rivals &= with_open[victim]
        # Values are compared a binary digit at a time, from the top. Rivals are those still level.
        for digit in reversed(range(len(with_digit) if rivals else 0)):
            if value >> digit & 1:
                rivals &= with_digit[digit]
            elif rivals & with_digit[digit]:
                return False
        if rivals:
            return False
        label = self._all + 1
        self._all |= label
        for victim in victims:
            with_open[victim] |= label
        for digit in _bits(value):
            with_digit[digit] |= label
        return True


def _bits(number: int) -> list[int]:
    found = []
    while number:
        found.append(top := number.bit_length() - 1)
        number ^= 1 << top
    return found


def _subset_sums(values: list[int]) -> list[int]:
    """By set, as the bits of the index."""
    sums = [0]
    for value in values:
        sums += [each + value for each in sums]
    return sums


def _reach(latest: list[float], stop: int) -> tuple[list[float], list[int]]:
    """The latest departures from a stop, sorted. For each, the victims that it is in time for."""
    victims = sorted((k for k in range(1, len(latest)) if k != stop), key=latest.__getitem__)
    sets = accumulate((1 << k for k in reversed(victims)), initial=0)
    return [latest[k] for k in victims], [*sets][::-1]


@fewer_collections(OBJECTS_BETWEEN_COLLECTIONS)
def better_order(schedule: Schedule, to_beat: int) -> Order | None:
    """The best order, if it saves more than `to_beat`. Raises `TooLarge` past `MAX_LABELS`."""
    values, travel = schedule.values, schedule.travel
    reach = [_reach(latest, stop) for stop, latest in enumerate(schedule.latest)]
    settled = [_Settled(len(values), sum(values).bit_length()) for _ in values]
    worth = [_subset_sums(values[first : first + 8]) for first in range(0, len(values), 8)]
    # A trail is the last stop, and the trail before it.
    best: Any = None
    opened, made = sum(1 << k for k in schedule.start.open), 0
    frontier: list[tuple[float, int, int, int, Any]] = [(0, 0, made, opened, (0, None))]
    while frontier:
        time, loss, _, opened, trail = heappop(frontier)
        here, value, victims = trail[0], -loss, _bits(opened)
        if not settled[here].add(value, victims):
            continue
        for victim in victims:
            arrival, saved = time + travel[here][victim], value + values[victim]
            departures, sets = reach[victim]
            if saved > to_beat:
                to_beat, best = saved, (victim, trail)
            left = opened & sets[bisect_left(departures, arrival)]
            if saved + sum(map(getitem, worth, left.to_bytes(len(worth), "little"))) > to_beat:
                made += 1
                heappush(frontier, (arrival, -saved, made, left, (victim, trail)))
        if made > MAX_LABELS:
            raise TooLarge(MAX_LABELS, "partial plans")
    order = []
    while best and best[0]:
        order.append(best[0])
        best = best[1]
    return order[::-1] or None
