"""The three tiers."""

from functools import partial

from gridplan_builder._carcassonne import base, edges, positions, puzzles
from gridplan_builder._sampling import OneByOne, Stratum

DIFFICULTIES = range(1, 6)


def _edges(difficulty: int, spared: str = "") -> Stratum:
    sampler = OneByOne(partial(puzzles.propose, spared), puzzles.accept, batch=512)
    return Stratum(edges.KIND, difficulty, sampler, 1 if spared else len(edges.SHORTCUTS), spared)


_ENDGAME = OneByOne(positions.propose_endgame, positions.accept, positions.home, batch=32)
_LOOKAHEAD = OneByOne(
    positions.propose_lookahead, positions.accept, positions.home, positions.solve_trap, batch=32
)

TIERS = {
    # Four tiles are too few to defeat all three shortcuts at once, so each is spared in turn.
    "edges": [*(_edges(1, spared) for spared in edges.SHORTCUTS), *map(_edges, DIFFICULTIES[1:])],
    "endgame": [Stratum(base.KIND, difficulty, _ENDGAME) for difficulty in DIFFICULTIES],
    "lookahead": [Stratum(base.KIND, difficulty, _LOOKAHEAD) for difficulty in DIFFICULTIES],
}
