"""Minimax with alpha-beta pruning over the last tiles of a game between two players.

Every search is a null-window test of whether a player can gain some amount, which prunes best.
Move ordering affects only the speed. The effect of a placement on the features is computed once
per board, and shared by all arrangements of meeples.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.shared.features import Change, Feature, TileBoard
from gridplan._kinds.carcassonne.shared.game import MEEPLES, Move, Position
from gridplan._kinds.carcassonne.shared.layout import STEPS, fitting
from gridplan._kinds.carcassonne.shared.tiles import CITY, EDGES, Tile, rotations_of, tile_of
from gridplan_builder._tasks.search import TooLarge

INFINITY = 10**9
KILLERS = 3
# Being counts, these limits refuse the same specs on any machine.
MAX_PLACEMENTS = 6_000_000
MAX_HELD = 400_000
"""The placements kept in memory, at about 2 kB each."""
BOARD_WEIGHT, POSITION_WEIGHT = 8, 0.25
"""A board, and a position's bounds, take as much memory as this many placements."""
MIN_TILES_CACHED = 3
"""The transposition table holds positions with at least this many tiles left."""

Spare = tuple[int, int]
"""Each player's spare meeples."""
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


class Step:
    """A placement on a board."""

    __slots__ = "_became", "_board", "_child", "_options", "change"

    def __init__(self, board: TileBoard, change: Change) -> None:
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

    def final_gain(self, held: Held, player: int, spare: int) -> int:
        """The most that the player's margin gains if the game ends with this step."""
        gain, moved = self._effect(held, player)
        if spare:
            for feature, points, _ in self._options:
                if feature not in moved:
                    return gain + points
        return gain

    def play(
        self, held: Held, spare: Spare, player: int, live: set[Feature]
    ) -> tuple[int, Held, Spare, list[Option]]:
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

    def __init__(self, board: TileBoard) -> None:
        self.board = board
        self._live: set[Feature] | None = None
        self._made: dict[tuple[Cell, Tile], Step] = {}
        self.steps: dict[str, list[Step]] = defaultdict(list)
        """By letter, with those that were best most recently in front."""
        self.listed = ""
        """The letters of which `steps` holds every step."""

    def live(self, hand: str) -> set[Feature]:
        """The features that these tiles might still change. Each board has only one hand."""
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


class Minimax:
    """Searches from one position. Raises `TooLarge` past the limits of time and memory."""

    def __init__(self, position: Position) -> None:
        self._position, self._tried, self._held = position, 0, 0.0
        self._root = Tree(position.board)
        self._killers: dict[str, list[tuple[Cell, Tile]]] = defaultdict(list)
        """For each letter, the placements that were best most recently."""
        self._bounds: dict[object, tuple[int, int]] = {}

    def moves(self, window: int, count: int = 1) -> list[Move]:
        """Every legal move with its final margin, raised to at least `window` below the best on its
        cell, and below the last on the best shortlist of `count`."""
        moves = self._position.moves()
        cells = [move.change.cell for move in moves]
        low, high = [-INFINITY] * len(moves), [INFINITY] * len(moves)
        goal = max(move.value for move in moves)
        for index in sorted(range(len(moves)), key=lambda index: -moves[index].value):
            while (found := self._test(moves[index], goal)) >= goal:
                low[index], goal = found, found + 1
            high[index] = found
        # The highest bound that is not yet exact comes down, until it no longer matters.
        while True:
            best = {cell: top for top, cell in sorted(zip(high, cells, strict=True))}
            last = nlargest(count, best.values())[-1]
            floors = [max(last, best[cell]) - window for cell in cells]
            unsure = [n for n, top in enumerate(high) if top > max(floors[n], low[n])]
            if not unsure:
                return [
                    move._replace(value=max(high[n], floors[n])) for n, move in enumerate(moves)
                ]
            index = max(unsure, key=high.__getitem__)
            found = self._test(moves[index], high[index])
            (low if found >= high[index] else high)[index] = found

    def play(self, move: Move) -> Position:
        """Goes on to the position after a move, and keeps what the search has learnt."""
        step = self._root.step(move.change.cell, move.change.tile)
        self._root = step.child
        self._position = self._position.play(step.change, move.meeple, step.child.board).drawn()
        return self._position

    def margin_alone(self, move: Move) -> int:
        """The margin if the opponent passed, and the mover then played the next tile."""
        return move.value + self._gain(*self._after(move), self._position.to_move, INFINITY)

    def _test(self, move: Move, goal: int) -> int:
        """A lower bound on the final margin if that reaches `goal`, else an upper bound."""
        if self._held > MAX_HELD / 2:
            self._root, self._bounds, self._held = Tree(self._position.board), {}, 0
        opponent = 1 - self._position.to_move
        return move.value - self._gain(*self._after(move), opponent, move.value - goal + 1)

    def _after(self, move: Move) -> tuple[Tree, str, Held, Spare]:
        # The tree's boards hold the features of its own changes, and not those of the move's.
        step = self._root.step(move.change.cell, move.change.tile)
        after = self._position.play(step.change, move.meeple, step.child.board)
        held = {key: sum(CODES[each] for each in owners) for key, owners in after.owners.items()}
        spare = after.spare_of(0), after.spare_of(1)
        return step.child, "".join(after.hand), held, spare

    def _gain(self, tree: Tree, hand: str, held: Held, spare: Spare, player: int, goal: int) -> int:
        """A bound on what the player's margin gains from here, on the same side of `goal`."""
        if len(hand) < MIN_TILES_CACHED:
            return self._search(tree, hand, held, spare, player, goal) if hand else 0
        turns = (len(hand) + 1) // 2
        usable = min(spare[player], turns), min(spare[1 - player], len(hand) - turns)
        key = tree, hand, usable, frozenset(held.items())
        low, high = self._bounds.get(key, (-INFINITY, INFINITY))
        if not low < goal <= high:
            return low if low >= goal else high
        found = self._search(tree, hand, held, spare, player, goal)
        self._bounds[key] = (found, high) if found >= goal else (low, found)
        return found

    def _search(
        self, tree: Tree, hand: str, held: Held, spare: Spare, player: int, goal: int
    ) -> int:
        self._held += POSITION_WEIGHT if tree.steps else BOARD_WEIGHT
        if self._held > MAX_HELD:
            raise TooLarge(MAX_HELD, "placements held in memory")
        best, letter, rest = -INFINITY, hand[0], hand[1:]
        for step in self._steps(tree, letter, held, player, spare[player]):
            self._tried += 1
            if self._tried > MAX_PLACEMENTS:
                raise TooLarge(MAX_PLACEMENTS, "placements")
            if rest:
                value = self._search_meeples(step, rest, held, spare, player, goal)
            else:
                value = step.final_gain(held, player, spare[player])
            if value >= goal:
                if tree.promote(step):
                    others = [each for each in self._killers[letter] if each != step.change[:2]]
                    self._killers[letter] = [step.change[:2], *others[: KILLERS - 1]]
                return value
            best = max(best, value)
        return best if best > -INFINITY else self._gain(tree, rest, held, spare, player, goal)

    def _search_meeples(
        self, step: Step, rest: str, held: Held, spare: Spare, player: int, goal: int
    ) -> int:
        """Like `_search`, for one placement and all its meeple options."""
        child = step.child
        live = child.live(rest)
        gain, after, left, free = step.play(held, spare, player, live)
        fewer = (left[0] - 1, left[1]) if player == 0 else (left[0], left[1] - 1)
        best, best_completed, best_static = -INFINITY, 0, 0
        for feature, points, completed in free if spare[player] else ():
            if completed:
                best_completed = max(best_completed, points)
                continue
            if feature in live:
                placed = {**after, feature: CODES[player]}
            elif points > max(best_completed, best_static):
                # Of the features that nothing will change, only the richest is worth a meeple.
                placed, best_static = after, points
            else:
                continue
            now = gain + points
            reply = self._gain(child, rest, placed, fewer, 1 - player, now - goal + 1)
            best = max(best, now - reply)
            if best >= goal:
                return best
        # One more meeple never harms a player who has enough left for all the later turns.
        if not best_completed and best > -INFINITY and fewer[player] >= len(rest) // 2:
            return best
        now = gain + best_completed
        return max(best, now - self._gain(child, rest, after, left, 1 - player, now - goal + 1))

    def _steps(
        self, tree: Tree, letter: str, held: Held, player: int, spare: int
    ) -> Iterator[Step]:
        """Killer moves come first. The other steps are generated only if those cause no cutoff."""
        tried = tree.steps[letter]
        yield from tried
        if letter in tree.listed:
            return
        for cell, tile in self._killers[letter]:
            if (step := tree.fitting(cell, tile)) and step not in tried:
                tried.append(step)
                yield step
        rest = [each for each in tree.every(letter) if each not in tried]
        rest.sort(key=lambda each: -each.final_gain(held, player, spare))
        tried += rest
        self._held += len(rest)
        tree.listed += letter
        yield from rest
