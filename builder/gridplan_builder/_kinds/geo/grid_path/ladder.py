"""The ladder's tier `terrain`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap
from random import Random
from typing import Any

from gridplan import GridplanError
from gridplan._grading.json_rules import TOLERANCE
from gridplan._grading.json_text import loads
from gridplan._kinds.geo.grid_path import KIND, GridPath
from gridplan._kinds.geo.shared.grid import Grid
from gridplan_builder._sampling.levels import level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum, defeats
from gridplan_builder._tasks.maker import Policy, Solution
from ..shared.grid_search import GridGraph, is_hard_path, move_costs
from ..shared.random_maps import GroundLevel, far_cells, manhattan, rough_ground, with_barriers
from . import baselines

NEAR_TIE = 0.02

WALKER = "head for the goal"
SIMPLIFIED = {
    "fewest steps": baselines.fewest_steps,
    "straight line with detours": baselines.straight_line,
    "never turn away": baselines.never_turn_away,
    "ignore terrain": baselines.ignore_terrain,
    "ignore height": baselines.ignore_height,
    "ignore slope limits": baselines.ignore_slope_limits,
}
FILTERS: Mapping[str, Policy[GridPath]] = {
    WALKER: baselines.BASELINES[WALKER],
    **{name: partial(baselines.with_luckiest_ties, each) for name, each in SIMPLIFIED.items()},
}


@dataclass(frozen=True, kw_only=True)
class TerrainLevel(GroundLevel):
    apart: int
    barriers: int = 0
    detour: float = 0
    near_ties: float = 0


def propose(level: TerrainLevel, seed: int, _: int) -> Any:
    rng = Random(seed)
    spec = rough_ground(rng, level)
    spec["grid"] = with_barriers(rng, spec["grid"], level.barriers)
    if (ends := far_cells(rng, Grid(tuple(spec["grid"])), level.apart)) is None:
        return None
    return spec | {"start": list(ends[0]), "goal": list(ends[1])}


def near_tie_cells(problem: GridPath, optimum: float) -> int:
    """The cells through which the cheapest path is slightly suboptimal."""
    graph = GridGraph(move_costs(problem.ground))
    through = graph.distances([problem.start]) + graph.distances([problem.goal], backwards=True)
    return int(((optimum + TOLERANCE < through) & (through <= optimum * (1 + NEAR_TIE))).sum())


def accept(
    level: TerrainLevel, filters: Mapping[str, Policy[GridPath]], problem: GridPath, best: Solution
) -> bool:
    if (path := loads(best.answer)["path"]) is None:
        return False
    if manhattan(path[0], path[-1]) > (1 - level.detour) * sum(starmap(manhattan, pairwise(path))):
        return False
    hard = is_hard_path if "never turn away" in filters else defeats
    # The last filters succeed most often, so trying them first rejects a draw sooner.
    if not hard(KIND, dict(reversed([*filters.items()])), problem, best):
        return False
    walker, rng = baselines.BASELINES[WALKER], Random(0)
    walks = {WALKER: lambda it: walker.policy(it, rng)} if WALKER in filters else {}
    if not all(defeats(KIND, walks, problem, best) for _ in range(level.runs)):
        return False
    wanted = level.near_ties * (len(path) - 1)
    return not wanted or near_tie_cells(problem, best.optimum) >= wanted


def terrain_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = TerrainLevel(**parameters)
    if level.apart > 2 * (level.size - 1):
        raise GridplanError(
            f"apart is {level.apart}, more than the distance between opposite corners"
        )
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(partial(propose, level), partial(accept, level, filters), batch=64)
    return level_stratum(KIND, number, sampler, filters)
