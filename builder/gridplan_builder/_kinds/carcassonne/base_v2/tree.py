"""The boards that a search meets, each with many arrangements of meeples.

What a placement does to the features is worked out once, by the rules. That leaves the search only
to count the meeples on them, as `Position` would more slowly.
"""

from collections import defaultdict
from functools import lru_cache

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.shared.features import Board, Change, Feature
from gridplan._kinds.carcassonne.shared.game import MEEPLES, Position
from gridplan._kinds.carcassonne.shared.layout import STEPS, fitting
from gridplan._kinds.carcassonne.shared.tiles import CITY, EDGES, Tile, rotations_of, tile_of

Held = dict[Feature, int]
"""The meeples on each feature that has any, as the sum of their players' `CODES`."""
Option = tuple[Feature, int, bool]
"""A feature of the new tile, its points, and whether it is completed."""

CODES = 1, MEEPLES + 1
_COUNTS = [divmod(code, CODES[1])[::-1] for code in range(CODES[1] ** 2)]
# By player and code: 1 where a feature scores for that player alone, and -1 for the other alone.
_LEADS = [[(own[p] > own[1 - p]) - (own[p] < own[1 - p]) for own in _COUNTS] for p in (0, 1)]


_FACING_PORTS = [range(3 * side, 3 * side + 3) for side in (2, 3, 0, 1)]


@lru_cache(maxsize=4096)
def _any_fits(hand: str, needs: str) -> bool:
    return any(fitting(EDGES[letter], rotations_of(letter), needs) for letter in hand)


def held_in(position: Position) -> Held:
    return {key: sum(CODES[each] for each in owners) for key, owners in position.owners.items()}


class Step:
    """A placement on a board."""

    __slots__ = "_became", "_board", "_child", "_options", "change"

    def __init__(self, board: Board, change: Change) -> None:
        self._board, self.change = board, change
        self._child: Tree | None = None
        self._became = [(old, old.points, new) for old, new in change.became.items()]
        options = ((each, each.points, each.completed) for each in dict.fromkeys(change.own))
        self._options = sorted(options, key=lambda each: -each[1])

    @property
    def child(self) -> "Tree":
        if self._child is None:
            self._child = Tree(self._board.after(self.change))
        return self._child

    def at_once(self, held: Held, player: int, spare: int) -> int:
        """The most that the player's margin gains if the game ends with this step."""
        gain, moved = self._effect(held, player)
        if spare:
            for feature, points, _ in self._options:
                if feature not in moved:
                    return gain + points
        return gain

    def play(
        self, held: Held, spare: tuple[int, int], player: int, live: set[Feature]
    ) -> tuple[int, Held, tuple[int, int], list[Option]]:
        """With no new meeple: the player's gain, where the meeples are, and what is still free.

        Meeples on features that are not `live` are left out, so that more positions are alike.
        """
        gain, moved = self._effect(held, player)
        after = {feature: code for feature, code in held.items() if feature in live}
        for feature, code in moved.items():
            if feature.completed:
                spare = spare[0] + _COUNTS[code][0], spare[1] + _COUNTS[code][1]
            elif feature in live:
                after[feature] = code
        return gain, after, spare, [each for each in self._options if each[0] not in moved]

    def _effect(self, held: Held, player: int) -> tuple[int, Held]:
        gain, leads = 0, _LEADS[player]
        moved: Held = {}
        for old, points, new in self._became:
            if old in held:
                gain -= leads[code := held[old]] * points
                moved[new] = moved.get(new, 0) + code
        for new, code in moved.items():
            gain += leads[code] * new.points
        return gain, moved


class Tree:
    """A board, and the steps from it that a search has met."""

    __slots__ = "_live", "_made", "board", "listed", "steps"

    def __init__(self, board: Board) -> None:
        self.board = board
        self._live: set[Feature] | None = None
        self._made: dict[tuple[Cell, Tile], Step] = {}
        self.steps: dict[str, list[Step]] = defaultdict(list)
        """By letter, with those that were best most recently in front."""
        self.listed = ""
        """The letters of which `steps` holds every step."""

    def live(self, hand: str) -> set[Feature]:
        """The features that these tiles might still change. A board is always met with one hand."""
        if self._live is None:
            board, tiles = self.board, self.board.tiles
            self._live = live = {board[part] for part in board.cloisters}
            for (row, column), needs in board.layout.open.items():
                if _any_fits(hand, needs):
                    for (down, right), ports in zip(STEPS, _FACING_PORTS, strict=True):
                        if tile := tiles.get(there := (row + down, column + right)):
                            live.update([board[there, tile.at[port]] for port in ports])
            for city in [each for each in live if each.kind == CITY]:
                for cell, index in city.parts:
                    live.update([board[cell, each] for each in tiles[cell].segments[index].beside])
        return self._live

    def step(self, cell: Cell, tile: Tile) -> Step:
        if (cell, tile) not in self._made:
            self._made[cell, tile] = Step(self.board, self.board.change(cell, tile))
        return self._made[cell, tile]

    def fitting(self, cell: Cell, tile: Tile) -> Step | None:
        needs = self.board.layout.open.get(cell)
        return self.step(cell, tile) if needs and fitting(tile.edges, (0,), needs) else None

    def every(self, letter: str) -> list[Step]:
        placements = self.board.layout.placements(EDGES[letter], rotations_of(letter))
        return [self.step((row, col), tile_of(letter, turn)) for row, col, turn in placements]

    def promote(self, step: Step) -> bool:
        """Puts a step in front, and says whether that moved it."""
        steps = self.steps[step.change.tile.letter]
        if steps[0] is step:
            return False
        steps.remove(step)
        steps.insert(0, step)
        return True
