"""The tier `game`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from gridplan._kinds.carcassonne.game.players import OPPONENTS, Player
from gridplan._kinds.carcassonne.game.rules import KIND, Setup
from gridplan_builder._kinds.carcassonne.base.selfplay import PILE
from gridplan_builder._kinds.carcassonne.game.maker import REFERENCE, play, solve
from gridplan_builder._sampling.levels import Level, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Solution

FILTERS: Mapping[str, Player] = {"greedy player": OPPONENTS["greedy"]}


@dataclass(frozen=True, kw_only=True)
class GameLevel(Level):
    tiles: int
    opponent: str


def propose(level: GameLevel, seed: int, _: int) -> Any:
    rng = Random(seed)
    deck = rng.sample(PILE, level.tiles)
    return {"deck": deck, "first": int(rng.random() < 0.5), "opponent": level.opponent}


def solve_if_fair(filters: Mapping[str, Player], setup: Setup) -> Solution | None:
    """The solution, if the reference player wins and no filter does."""

    def wins(player: Player) -> bool:
        return play(player, setup)[0].grade().success

    fair = wins(REFERENCE[setup.opponent]) and not any(map(wins, filters.values()))
    return solve(setup) if fair else None


def game_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = GameLevel(**parameters)
    filters = level.chosen(FILTERS)
    sampler = RejectionSampler(
        partial(propose, level), solve=partial(solve_if_fair, filters), batch=16
    )
    return level_stratum(KIND, number, sampler, filters)
