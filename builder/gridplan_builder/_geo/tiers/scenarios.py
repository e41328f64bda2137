"""The `scenarios` tier: logistics, search and rescue, and autonomous navigation.

Windows, deadlines and batteries are set from rough travel times, which cost no search; the solver
then keeps the draws in which they can be met and change the plan.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from gridplan._answers import Cell
from gridplan._errors import TaskError
from gridplan._kinds.geo import logistics, navigation, rescue
from gridplan._kinds.geo.grid import FREE, STRAIGHT, Grid
from gridplan._kinds.geo.heuristics import Heuristic
from gridplan_builder._geo import jacksboro
from gridplan_builder._geo import logistics as logistics_maker
from gridplan_builder._geo import rescue as rescue_maker
from gridplan_builder._geo.driving import fastest
from gridplan_builder._geo.landscape import far_cells, obstacles, patches
from gridplan_builder._geo.navigation import solution, without_battery, without_patrols
from gridplan_builder._geo.tiers.hardness import no_shortcut_solves
from gridplan_builder._makers import Solution
from gridplan_builder._sampling import OneByOne, Stratum

COVERS = (1, 1, 2, 4)
# What a cell's length takes on a good route: over `COVERS`, and in seconds over real hills.
PACE, HIKING_PACE = 1.8, 105
# No rise of whole metres over 75, 92 or 118.7 m comes within 0.001 of these.
SLOPE_LIMITS = (0.23, 0.3, 0.35)
# A hike's best value is the same with this many seconds more or less to every deadline.
SPARE_SECONDS = 1
SAMPLING_EFFORT = 40_000

# By difficulty: the grid's side, its neighbours, and the number of orders or of patrols.
ROUNDS = ((4, 4, 2), (6, 4, 3), (7, 8, 3), (8, 8, 4), (9, 8, 5))
MISSIONS = ((5, 4), (6, 8), (6, 8), (8, 8), (10, 8))
DRIVES = ((4, 4, 1), (5, 4, 2), (7, 4, 3), (7, 8, 4), (9, 8, 5))
FIRST_HIKE = 3


def _covered(rng: Random, side: int, neighbours: int) -> tuple[Grid, dict[str, Any]]:
    rows = obstacles(rng, side, side, 0.12, 3)
    terrain = {"cost": patches(rng, side, side, COVERS, 2), "charge": "entered"}
    return Grid(tuple(rows), neighbours), {
        "grid": rows,
        "neighbours": neighbours,
        "terrain": terrain,
    }


def _apart(grid: Grid, here: Cell, there: Cell) -> float:
    return Heuristic("manhattan" if grid.neighbours == 4 else "octile", 1).estimate(here, there)


def propose_round(seed: int, difficulty: int) -> Any:
    """The windows are laid round one order of stops that keeps within the capacity."""
    rng, (side, neighbours, count) = Random(seed), ROUNDS[difficulty - 1]
    grid, spec = _covered(rng, side, neighbours)
    depot, *cells = rng.sample(grid.free_cells(), 1 + 2 * count)
    loads = [rng.randint(1, 4) for _ in range(count)]
    capacity = rng.randint(max(loads), max(max(loads), sum(loads) * 2 // 3))
    if count == 2:
        # Two orders that cannot share the vehicle leave too little to decide.
        capacity = sum(loads)
    orders: list[dict[str, Any]] = [
        {"pickup": list(cells[index]), "delivery": list(cells[count + index]), "load": load}
        for index, load in enumerate(loads)
    ]
    waiting, aboard, here, time = list(range(count)), list[int](), depot, 0.0
    while waiting or aboard:
        room = capacity - sum(loads[each] for each in aboard)
        index = rng.choice(aboard + [each for each in waiting if loads[each] <= room])
        there = cells[index + count * (index in aboard)]
        here, time = there, time + PACE * _apart(grid, here, there)
        if index in waiting:
            waiting.remove(index)
            aboard.append(index)
        else:
            aboard.remove(index)
            opens = time - rng.uniform(0.5, 4) * side
            orders[index]["window"] = [max(0, int(opens)), int(time + rng.uniform(0.3, 2) * side)]
    return spec | {"depot": list(depot), "capacity": capacity, "orders": orders}


def propose_mission(seed: int, difficulty: int) -> Any:
    rng, (side, neighbours) = Random(seed), MISSIONS[difficulty - 1]
    if difficulty < FIRST_HIKE:
        (grid, spec), pace, unit = _covered(rng, side, neighbours), PACE, 1
    else:
        grid, pace, unit = Grid((FREE * side,) * side, neighbours), HIKING_PACE, 10
        elevation = {
            "metres": jacksboro.window(rng, jacksboro.home(seed), side),
            "cell_size": list(jacksboro.CELL_SIZE),
            "model": "hiking",
            "max_slope_up": rng.choice(SLOPE_LIMITS),
        }
        spec = {"grid": list(grid.rows), "neighbours": neighbours, "elevation": elevation}
    count = rescue_maker.VICTIMS_BY_DIFFICULTY[difficulty - 1]
    base, *cells = rng.sample(grid.free_cells(), 1 + count)
    limit = pace * side * rng.uniform(2, 2.8)
    victims = []
    for at in cells:
        soonest = 1.2 * pace * _apart(grid, base, at)
        deadline = soonest + rng.random() * max(0.8 * limit - soonest, 0)
        victims.append(
            {"at": list(at), "value": rng.randint(2, 9), "deadline": unit * round(deadline / unit)}
        )
    return spec | {"base": list(base), "time_limit": unit * round(limit / unit), "victims": victims}


def forces_a_choice(mission: rescue.Mission, best: Solution) -> bool:
    everyone = sum(victim.value for victim in mission.victims.values())
    return best.optimum < everyone and no_shortcut_solves(rescue.KIND, mission, best)


def is_clear_hike(mission: rescue.Mission, best: Solution) -> bool:
    def value_with(seconds: int) -> object:
        victims = {
            at: each._replace(deadline=each.deadline + seconds)
            for at, each in mission.victims.items()
        }
        shifted = mission._replace(time_limit=mission.time_limit + seconds, victims=victims)
        return (found := rescue_maker.try_solving(shifted)) and found.optimum

    return forces_a_choice(mission, best) and value_with(SPARE_SECONDS) == value_with(
        -SPARE_SECONDS
    )


def _patrol(rng: Random, grid: Grid, through: Cell) -> list[Cell]:
    """To and fro along a line of up to four cells, from a random phase."""
    line, (down, right) = [through], rng.choice(STRAIGHT)
    for _ in range(2):
        while len(line) < 4 and grid.is_free(at := (line[-1][0] + down, line[-1][1] + right)):
            line.append(at)
        line, down, right = line[::-1], -down, -right
    loop = line + line[-2:0:-1]
    phase = rng.randrange(len(loop))
    return loop[phase:] + loop[:phase]


def propose_drive(seed: int, difficulty: int) -> Any:
    rng, (side, neighbours, count) = Random(seed), DRIVES[difficulty - 1]
    grid, spec = _covered(rng, side, neighbours)
    if (ends := far_cells(rng, grid, side + side // 4)) is None:
        return None
    start, goal = ends
    direct = _apart(grid, start, goal)
    between: Sequence[Cell] = [
        at
        for at in grid.free_cells()
        if at not in ends and _apart(grid, start, at) + _apart(grid, at, goal) <= direct + 2
    ]
    if len(between) < count + 2:
        return None
    patrols = [_patrol(rng, grid, at) for at in rng.sample(between, count)]
    if any(loop[0] == start or len(loop) == 1 for loop in patrols):
        return None
    battery = {
        "capacity": round(direct * PACE * rng.uniform(0.8, 1.2)),
        "turn": 1,
        "recharge": rng.randint(3, 6),
        "chargers": sorted(map(list, rng.sample(between, 2 + (side > 5)))),
    }
    return spec | {
        "start": list(start),
        "heading": rng.choice(list(navigation.COMPASS)[:: 8 // neighbours]),
        "goal": list(goal),
        "battery": battery,
        "patrols": [list(map(list, loop)) for loop in patrols],
    }


def slowed_by_both(drive: navigation.Drive) -> Solution | None:
    """The solution, if the battery and the patrols each add to its ticks."""
    with suppress(TaskError):
        unwatched = fastest(without_patrols(drive), SAMPLING_EFFORT)
        actions = unwatched and fastest(drive, SAMPLING_EFFORT)
        if unwatched and actions and len(unwatched) < len(actions):
            tireless = fastest(without_battery(drive), SAMPLING_EFFORT) or actions
            return solution(actions) if len(tireless) < len(actions) else None
    return None


_ROUNDS = OneByOne(
    propose_round,
    partial(no_shortcut_solves, logistics.KIND),
    solve=logistics_maker.try_solving,
    batch=64,
)
_WALKS = OneByOne(propose_mission, forces_a_choice, solve=rescue_maker.try_solving, batch=64)
_HIKES = OneByOne(propose_mission, is_clear_hike, jacksboro.home, rescue_maker.try_solving, 64)
# No lazy policy can find a plan that both limits slow down.
_DRIVES = OneByOne(propose_drive, lambda *_: True, solve=slowed_by_both, batch=64)

TIERS = {
    "scenarios": [
        Stratum(kind, difficulty, sampler)
        for difficulty in range(1, 6)
        for kind, sampler in (
            (logistics.KIND, _ROUNDS),
            (rescue.KIND, _WALKS if difficulty < FIRST_HIKE else _HIKES),
            (navigation.KIND, _DRIVES),
        )
    ]
}
