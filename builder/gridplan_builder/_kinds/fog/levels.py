"""The tier `fog`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from gridplan._kinds.fog import KIND, parse
from gridplan_builder._kinds.fog.maker import explore
from gridplan_builder._kinds.fog.walkers import WALKERS, Walker, arrives
from gridplan_builder._kinds.route.ladder import RouteLevel, route_specs
from gridplan_builder._sampling.levels import Range, in_share, level_stratum
from gridplan_builder._sampling.seeds import share_of_seed
from gridplan_builder._sampling.strata import RejectionSampler, Stratum

# The budget must suffice under both tie-breaking orders, so that meeting it takes no luck.
TIE_ORDERS = "UDLR", "RLDU"
# The filter that succeeds most often comes first, to reject a draw early.
FILTERS = {
    name: WALKERS[name]
    for name in ("backing walker", "best backing walker", "best wall follower", "greedy walker")
}


@dataclass(frozen=True, kw_only=True)
class FogLevel(RouteLevel):
    sight: int = 1
    turns: Range = (1, 10_000)
    slack: float = 0.05


def propose(level: FogLevel, walkers: Sequence[Walker], seed: int, _: int) -> Any:
    for spec in route_specs(Random(seed), level):
        spec |= {"sight": level.sight, "max_moves": 20 * level.size**2}
        if not in_share(KIND, spec, seed):
            continue
        fog, needed = parse(spec), 0
        for order in TIE_ORDERS:
            walk, turns = explore(fog, order)
            needed = max(needed, len(walk.trail) - 1)
            budget = needed + max(1, int(level.slack * needed))
            fits = order != TIE_ORDERS[0] or level.turns[0] <= len(turns) <= level.turns[1]
            if not fits or arrives(walkers, replace(fog.board, max_moves=budget)):
                break
        else:
            return spec | {"max_moves": budget}
    return None


def fog_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = FogLevel(**parameters)
    filters = level.chosen(FILTERS)
    walkers = [walker for group in filters.values() for walker in group]
    sampler = RejectionSampler(
        partial(propose, level, walkers), share_of_seed=share_of_seed, batch=32
    )
    return level_stratum(KIND, number, sampler, filters)
