"""`carcassonne-game-v2`, and the tier `game`. No deal is chosen by how anyone fares in it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from gridplan._kinds.carcassonne.game import KIND_V2
from gridplan_builder._sampling.levels import level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from .base.sampler import PILE
from .game import MAKER as FIRST_VERSION
from .game import reference_game

MAKER = replace(FIRST_VERSION, solve=reference_game)


def propose(parameters: Mapping[str, Any], seed: int, _: int) -> Any:
    rng = Random(seed)
    deal = {"deck": rng.sample(PILE, parameters["tiles"]), "first": int(rng.random() < 0.5)}
    return deal | {name: parameters[name] for name in ("opponent", "lapses") if name in parameters}


def game_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    sampler = RejectionSampler(partial(propose, parameters), batch=16)
    return level_stratum(KIND_V2, number, sampler, ())
