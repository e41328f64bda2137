"""The ladder's tier `terrain`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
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
from ..shared.random_maps import GroundLevel, far_cells, rough_ground
from .maker import BASELINES

NEAR_TIE = 0.02

FILTERS = {
    name: BASELINES[name]
    for name in (
        "head for the goal",
        "fewest steps",
        "straight line with detours",
        "never turn away",
        "ignore terrain",
        "ignore height",
        "ignore slope limits",
    )
}


@dataclass(frozen=True, kw_only=True)
class TerrainLevel(GroundLevel):
    apart: int
    near_ties: float = 0


def propose(level: TerrainLevel, seed: int, _: int) -> Any:
    rng = Random(seed)
    spec = rough_ground(rng, level)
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
    hard = is_hard_path if "never turn away" in filters else defeats
    # The last filters succeed most often, so trying them first rejects a draw sooner.
    if best.optimum is None or not hard(KIND, dict(reversed([*filters.items()])), problem, best):
        return False
    wanted = level.near_ties * (len(loads(best.answer)["path"]) - 1)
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
