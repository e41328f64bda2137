"""The ladder's tier `carcassonne`. With one or two tiles left, a task is `carcassonne-base-v1`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from gridplan import GridplanError
from gridplan._kinds.carcassonne import base, base_v2
from gridplan._kinds.carcassonne.shared import Position, values_of
from gridplan_builder._kinds.carcassonne.base import play_randomly, spec_of, with_any_hand
from gridplan_builder._kinds.carcassonne.base_v2.maker import GLANCES, SEARCHES, Ranking
from gridplan_builder._kinds.carcassonne.base_v2.solver import answer_of, shortlist
from gridplan_builder._sampling import (
    Level,
    Range,
    RejectionSampler,
    Stratum,
    defeats,
    level_stratum,
    share_of_seed,
)
from gridplan_builder._tasks import Solution, fingerprints, share_of

HANDS_TRIED = 12

FILTERS: Mapping[str, Ranking] = {**SEARCHES, **GLANCES}


@dataclass(frozen=True, kw_only=True)
class CarcassonneLevel(Level):
    placed: Range
    tiles: int
    shortlist: int = 1
    spare: int = 0

    @property
    def kind(self) -> str:
        return base.KIND if self.tiles <= 2 else base_v2.KIND


def propose(level: CarcassonneLevel, seed: int, _: int) -> Any:
    """A played board, with the first hand that falls in the seed's share and leaves a choice."""
    rng = Random(seed)
    game = play_randomly(rng, rng.randint(*level.placed), 2, level.spare)
    form = with_any_hand(game)
    for _ in range(HANDS_TRIED):
        position = game.holding(*rng.sample(game.hand, level.tiles))
        mark = fingerprints(level.kind, [form(position.hand).encode()])[0]
        cells = {placement[:2] for placement in position.placements()}
        if share_of(mark) == share_of_seed(seed) and len(cells) >= 2 * level.shortlist:
            wanted = {"shortlist": level.shortlist} if level.shortlist > 1 else {}
            return spec_of(position) | wanted
    return None


def accept(
    level: CarcassonneLevel, filters: Mapping[str, Ranking], position: Position, best: Solution
) -> bool:
    count = level.shortlist
    if len(set(values_of(best.optimum))) == 1:
        return False

    def answer(ranking: Ranking, position: Position) -> str:
        return answer_of(shortlist((move for _, move in ranking(position, count)), count))

    policies = {name: partial(answer, ranking) for name, ranking in filters.items()}
    return defeats(level.kind, policies, position, best)


def carcassonne_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = CarcassonneLevel(**parameters)
    if level.shortlist > 1 and level.tiles <= 2:
        raise GridplanError("a shortlist needs 3 or 4 tiles")
    filters = {
        name: ranking
        for name, ranking in level.chosen(FILTERS).items()
        if name in GLANCES or ranking.is_cheap(level.tiles)
    }
    sampler = RejectionSampler(
        partial(propose, level), partial(accept, level, filters), share_of_seed, batch=32
    )
    return level_stratum(level.kind, number, sampler, filters)
