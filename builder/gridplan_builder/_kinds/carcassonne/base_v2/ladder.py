"""The ladder's tier `carcassonne`. With one or two tiles left, a task is `carcassonne-base-v1`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from gridplan import GridplanError
from gridplan._data.garbage import fewer_collections
from gridplan._kinds.carcassonne import base, base_v2
from gridplan._kinds.carcassonne.shared.game import Move, Position, best_first
from gridplan._kinds.carcassonne.shared.layout import Table
from gridplan._kinds.carcassonne.shared.tiles import EDGES, rotations_of, tile_of
from gridplan_builder._sampling.levels import Level, Range, level_stratum
from gridplan_builder._sampling.strata import RejectionSampler, Stratum, share_of_seed
from gridplan_builder._tasks.maker import Solution
from gridplan_builder._tasks.search import OBJECTS_BETWEEN_COLLECTIONS
from ..base.sampler import in_share_with, play_randomly, solve_trap, spec_of
from ..base.solver import solve, valued_moves
from .baselines import GREEDY, SEARCHES, Ranking, picked, shortlist
from .maker import solution_by
from .minimax import Minimax

HANDS_TRIED, HANDS_TRIED_FOR_LINES = 12, 400
PLAYOUTS = 15

FILTERS: Mapping[str, Ranking] = {**SEARCHES, **GREEDY}


@dataclass(frozen=True, kw_only=True)
class CarcassonneLevel(Level):
    placed: Range
    tiles: int
    shortlist: int = 1
    cells: int | None = None
    spare: int = 0
    table: int | None = None
    lines: Range | None = None


def count_lines(position: Position, rng: Random) -> int:
    """In how many ways the tiles left can be laid, as the median of Knuth's random estimates."""

    def playout() -> int:
        layout, ways = position.board.layout, 1
        for letter in position.hand:
            if fits := list(layout.placements(EDGES[letter], rotations_of(letter))):
                row, column, rotation = fits[int(rng.random() * len(fits))]
                layout = layout.adding((row, column), tile_of(letter, rotation).edges)
                ways *= len(fits)
        return ways

    return sorted(playout() for _ in range(PLAYOUTS))[PLAYOUTS // 2]


def propose(level: CarcassonneLevel, seed: int, _: int) -> Any:
    """A played board, with the first hand that is in the seed's split and fits enough cells."""
    rng = Random(seed)
    table = None
    extra_fields: dict[str, Any] = {}
    if level.table:
        first, last = -(level.table // 2), (level.table - 1) // 2
        table = Table(first, first, last, last)
        extra_fields["table"] = list(table)
    if level.shortlist > 1:
        extra_fields["shortlist"] = level.shortlist
    game = play_randomly(rng, rng.randint(*level.placed), 2, level.spare, table)
    if len(game.hand) < level.tiles:
        return None
    in_share = in_share_with(game, seed)
    cells = level.cells or level.shortlist + (1 if table else level.shortlist)
    for _ in range(HANDS_TRIED_FOR_LINES if level.lines else HANDS_TRIED):
        position = game.holding(*rng.sample(game.hand, level.tiles))
        if (
            in_share(position.hand)
            and len({placement[:2] for placement in position.placements()}) >= cells
            and (not level.lines or level.lines[0] <= count_lines(position, rng) <= level.lines[1])
        ):
            return spec_of(position) | extra_fields
    return None


def picks_best(valued: list[Move], count: int) -> Callable[[list[Move]], bool]:
    """From every move with its value: whether a shortlist is best, whatever scores it claims."""
    values = {move.listed(): move.value for move in valued}
    most = sum(move.value for move in shortlist(best_first(valued), count))
    return lambda moves: sum(values[move.listed()] for move in moves) == most


def is_hard(
    level: CarcassonneLevel, filters: Mapping[str, Ranking], position: Position, valued: list[Move]
) -> bool:
    count, rng = level.shortlist, Random(0)
    rankings = (ranking(position, count) for ranking in filters.values())
    picks = (picked(ranked, count, rng) for ranked in rankings for _ in range(level.runs))
    has_choice = len({move.value for move in valued}) > 1
    return has_choice and not any(map(picks_best(valued, count), picks))


@fewer_collections(OBJECTS_BETWEEN_COLLECTIONS)
def solve_if_hard(
    level: CarcassonneLevel, filters: Mapping[str, Ranking], position: Any
) -> Solution | None:
    if level.tiles > 2:
        # The narrowest window tells the best moves, and the full search goes on from it.
        search = Minimax(position)
        hard = is_hard(level, filters, position, search.moves(1, level.shortlist))
        return solution_by(search, position) if hard else None
    best = solve_trap(position) if "best for one turn" in filters else solve(position)
    if best and is_hard(level, filters, position, valued_moves(position, best)):
        return best
    return None


def carcassonne_level(number: int, parameters: Mapping[str, Any]) -> Stratum:
    level = CarcassonneLevel(**parameters)
    if level.tiles <= 2 and (level.shortlist > 1 or level.table):
        raise GridplanError("a shortlist or a table needs 3 tiles or more")
    empty = level.table**2 - level.placed[0] if level.table else None
    if cause := base_v2.depth_error(level.tiles, empty):
        raise GridplanError(cause)
    filters = {
        name: ranking
        for name, ranking in level.chosen(FILTERS).items()
        if name in GREEDY or ranking.is_cheap(level.tiles)
    }
    sampler = RejectionSampler(
        partial(propose, level),
        share_of_seed=share_of_seed,
        solve=partial(solve_if_hard, level, filters),
        batch=8 if level.table else 32,
    )
    kind = base.KIND if level.tiles <= 2 else base_v2.KIND
    return level_stratum(kind, number, sampler, filters)
