"""Fastest legal drives. Legal turns depend on the way in, so a state is a segment."""

from collections.abc import Iterator
from heapq import heappop, heappush

from gridplan._kinds.streets.drive import Drive
from gridplan._kinds.streets.shared import Segment, Town

NOWHERE = -1
"""Where a car came from before its first segment."""


class Router:
    """Dijkstra's algorithm from one junction. It runs only as far as the questions need."""

    def __init__(self, town: Town, start: int, closed: frozenset[Segment] = frozenset()) -> None:
        self._parents: dict[Segment, int] = {}
        self._reached: dict[int, tuple[int, int]] = {}
        self._search = self._settle(town, start, closed)

    def _settle(self, town: Town, start: int, closed: frozenset[Segment]) -> Iterator[int]:
        """Yields each junction when it is first reached."""
        exits, seconds, banned, parents = town.exits, town.seconds, town.banned, self._parents
        frontier = [(0, NOWHERE, start)]
        while frontier:
            time, before, here = heappop(frontier)
            for there in exits[here]:
                way = here, there
                # A segment's time is fixed, so the first turn into it is the earliest.
                if there == before or way in parents or way in closed:
                    continue
                if (before, here, there) not in banned:
                    parents[way] = before
                    heappush(frontier, (time + seconds[way], here, there))
            if here not in self._reached:
                self._reached[here] = time, before
                yield here

    def seconds_to(self, goal: int) -> int | None:
        if goal in self._reached or goal in self._search:
            return self._reached[goal][0]
        return None

    def path_to(self, goal: int) -> list[int] | None:
        if self.seconds_to(goal) is None:
            return None
        backwards = [goal, self._reached[goal][1]]
        while backwards[-1] != NOWHERE:
            backwards.append(self._parents[backwards[-1], backwards[-2]])
        return backwards[-2::-1]


def fastest_path(drive: Drive) -> list[int] | None:
    return Router(drive.town, drive.start, drive.closed).path_to(drive.goal)


def legal_moves(drive: Drive, state: Segment) -> Iterator[tuple[Segment, int]]:
    before, here = state
    for there in drive.town.exits[here]:
        if not drive.broken_rule(before, here, there):
            yield (here, there), drive.town.seconds[here, there]
