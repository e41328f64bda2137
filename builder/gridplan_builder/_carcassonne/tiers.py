"""The three tiers."""

from functools import partial

from gridplan_builder._carcassonne import base, edges, positions, puzzles
from gridplan_builder._sampling import OneByOne, Stratum

DIFFICULTIES = range(1, 6)
# Four tiles hardly ever defeat all three shortcuts at once, so the easiest tasks spare one.
_SPARED = ("richest single side", "richest open cell")


def _edges(difficulty: int, spared: str = "") -> Stratum:
    sampler = OneByOne(partial(puzzles.propose, spared), puzzles.accept, batch=256)
    return Stratum(edges.KIND, difficulty, sampler, 1 if spared else len(_SPARED), spared)


# `propose_endgame` has already solved and judged the position that it returns.
_ENDGAME = OneByOne(positions.propose_endgame, lambda *_: True, positions.home, batch=32)
_LOOKAHEAD = OneByOne(
    positions.propose_lookahead, positions.is_hard, positions.home, positions.solve_trap, batch=32
)

TIERS = {
    "edges": [*(_edges(1, spared) for spared in _SPARED), *map(_edges, DIFFICULTIES[1:])],
    "endgame": [Stratum(base.KIND, difficulty, _ENDGAME) for difficulty in DIFFICULTIES],
    "lookahead": [Stratum(base.KIND, difficulty, _LOOKAHEAD) for difficulty in DIFFICULTIES],
}
