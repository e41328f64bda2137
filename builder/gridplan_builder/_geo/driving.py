"""The solver of `navigation-v1`: A* over cell, heading, the patrols' phase and charge."""

import math
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from heapq import heappop, heappush

from gridplan._answers import Cell
from gridplan._kinds.geo.ground import Ground
from gridplan._kinds.geo.navigation import HEADINGS, MOST_ACTIONS, TURNS, Drive, is_flat
from gridplan._kinds.geo.outcome import TOLERANCE
from gridplan_builder._geo.search import too_large
from gridplan_builder._geo.ways import costs_to, links

MOST_EFFORT = 2_000_000

Pose = tuple[Cell, int]
Front = list[tuple[int, float]]
"""Ticks and charges, of which none is both earlier and fuller than another."""


@lru_cache(maxsize=2)
def _bounds(ground: Ground, goal: Cell) -> tuple[Mapping[Pose, int], Mapping[Cell, float]]:
    """The fewest ticks to the goal with no battery or patrol, and the least energy for moves."""
    moves, headings = links(ground), HEADINGS[ground.grid.neighbours]
    ticks = {(goal, heading): 0 for heading in range(len(headings))}
    queue = deque(ticks)
    while queue:
        at, heading = pose = queue.popleft()
        behind = at[0] - headings[heading][0], at[1] - headings[heading][1]
        earlier = [(at, (heading + 1) % len(headings)), (at, (heading - 1) % len(headings))]
        if at in moves.get(behind, ()):
            earlier.append((behind, heading))
        for each in earlier:
            if each not in ticks:
                ticks[each] = ticks[pose] + 1
                queue.append(each)
    return ticks, costs_to(ground, [goal])


def fastest(drive: Drive, most_effort: int = MOST_EFFORT) -> str | None:
    """The actions of a fastest plan, or `None`. Raises `TaskError` past `most_effort`."""
    ground, start, facing, goal, battery, patrols = drive
    moves, headings = links(ground), HEADINGS[ground.grid.neighbours]
    ticks_left, energy_left = _bounds(ground, goal)
    period = math.lcm(*map(len, patrols))
    fronts: dict[tuple[Cell, int, int], Front] = {}
    # The deeper of two equally promising plans comes first, as it is nearer to the goal.
    frontier = [(0, 0, -battery.capacity, start, facing, "")]
    effort = 0
    while frontier:
        _, _, deficit, here, heading, actions = heappop(frontier)
        if here == goal:
            return actions
        tick, charge = len(actions), -deficit
        front = fronts.setdefault((here, heading, tick % period), [])
        effort += 4 + len(front) // 4 + len(patrols) // 2 + tick // 16
        if effort > most_effort:
            raise too_large(most_effort, "steps")
        if tick == MOST_ACTIONS:
            raise too_large(MOST_ACTIONS, "ticks")
        if any(then <= tick and held >= charge for then, held in front):
            continue
        front.append((tick, charge))
        options = []
        ahead = here[0] + headings[heading][0], here[1] + headings[heading][1]
        if ahead in moves[here] and not drive.collision(tick + 1, here, ahead):
            options.append(("F", ahead, heading, charge - moves[here][ahead]))
        if not drive.collision(tick + 1, here, here):
            options.append(("W", here, heading, battery.after_waiting(here, charge)))
            for action, turn in TURNS.items():
                turned = (heading + turn) % len(headings)
                options.append((action, here, turned, charge - battery.turn))
        for action, there, turned, left in options:
            if is_flat(left) or (bound := ticks_left.get((there, turned))) is None:
                continue
            # Missing energy takes waits, which come on top of the moves and turns.
            if (missing := energy_left[there] - left - 2 * TOLERANCE) > 0:
                if not (battery.recharge and battery.chargers):
                    continue
                bound += math.ceil(min(missing / battery.recharge, MOST_ACTIONS))
            heappush(frontier, (tick + 1 + bound, bound, -left, there, turned, actions + action))
    return None
