"""Minimax with alpha-beta pruning over the last tiles of a game between two players.

Every search only asks whether a player can gain some amount, since such a test prunes best. The
order in which moves are tried changes the speed alone.
"""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from math import inf
from time import monotonic

from gridplan._grading.answers import Cell
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.tiles import Tile
from gridplan_builder._kinds.carcassonne.base.solver import Move, one_turn
from gridplan_builder._kinds.carcassonne.base_v2.tree import CODES, Held, Step, Tree, held_in

BEYOND = 10**9
KILLERS = 3
REMEMBERED = 3
"""Results are kept for positions with at least this many tiles left."""

Spare = tuple[int, int]


class Minimax:
    """Searches from one position. Raises `TimeoutError` once the clock passes `deadline`."""

    def __init__(self, position: Position, deadline: float = inf) -> None:
        self._position, self._root, self._deadline = position, Tree(position.board), deadline
        self._killers: dict[str, list[tuple[Cell, Tile]]] = defaultdict(list)
        """For each letter, the placements that were best most recently."""
        self._bounds: dict[object, tuple[int, int]] = {}

    def moves(self, window: int, count: int = 1) -> list[Move]:
        """Every legal move with its final margin, raised to at least `window` below the best on its
        cell, and below the last on the best shortlist of `count`."""
        moves = one_turn(self._position)
        cells = [move.change.cell for move in moves]
        low, high = [-BEYOND] * len(moves), [BEYOND] * len(moves)
        aim = max(move.margin for move in moves)
        for index in sorted(range(len(moves)), key=lambda index: -moves[index].margin):
            while (found := self._test(moves[index], aim)) >= aim:
                low[index], aim = found, found + 1
            high[index] = found
        # The highest bound that is not yet exact comes down, until it no longer matters.
        while True:
            best = {cell: top for top, cell in sorted(zip(high, cells, strict=True))}
            last = nlargest(count, best.values())[-1]
            floors = [max(last, best[cell]) - window for cell in cells]
            unsure = [n for n, top in enumerate(high) if top > max(floors[n], low[n])]
            if not unsure:
                return [
                    move._replace(margin=max(high[n], floors[n])) for n, move in enumerate(moves)
                ]
            index = max(unsure, key=high.__getitem__)
            found = self._test(moves[index], high[index])
            (low if found >= high[index] else high)[index] = found

    def margin_alone(self, move: Move) -> int:
        """The margin if the opponent passed, and the mover then played the next tile."""
        return move.margin + self._gain(*self._after(move), self._position.to_move, BEYOND)

    def _test(self, move: Move, aim: int) -> int:
        """A bound on the final margin: from below if it is `aim` or more, and else from above."""
        opponent = 1 - self._position.to_move
        return move.margin - self._gain(*self._after(move), opponent, move.margin - aim + 1)

    def _after(self, move: Move) -> tuple[Tree, str, Held, Spare]:
        # The tree's boards hold the features of its own changes, and not those of the move's.
        step = self._root.step(move.change.cell, move.change.tile)
        after = self._position.play(step.change, move.meeple, step.child.board)
        spare = after.spare_of(0), after.spare_of(1)
        return step.child, "".join(after.hand), held_in(after), spare

    def _gain(self, tree: Tree, hand: str, held: Held, spare: Spare, player: int, aim: int) -> int:
        """A bound on what the player's margin gains from here, on the same side of `aim`."""
        if len(hand) < REMEMBERED:
            return self._search(tree, hand, held, spare, player, aim) if hand else 0
        if monotonic() > self._deadline:
            raise TimeoutError
        turns = (len(hand) + 1) // 2
        usable = min(spare[player], turns), min(spare[1 - player], len(hand) - turns)
        key = tree, hand, usable, frozenset(held.items())
        low, high = self._bounds.get(key, (-BEYOND, BEYOND))
        if not low < aim <= high:
            return low if low >= aim else high
        found = self._search(tree, hand, held, spare, player, aim)
        self._bounds[key] = (found, high) if found >= aim else (low, found)
        return found

    def _search(
        self, tree: Tree, hand: str, held: Held, spare: Spare, player: int, aim: int
    ) -> int:
        best, letter, rest = -BEYOND, hand[0], hand[1:]
        for step in self._steps(tree, letter, held, player, spare[player]):
            if rest:
                value = self._through(step, rest, held, spare, player, aim)
            else:
                value = step.at_once(held, player, spare[player])
            if value >= aim:
                if tree.promote(step):
                    others = [each for each in self._killers[letter] if each != step.change[:2]]
                    self._killers[letter] = [step.change[:2], *others[: KILLERS - 1]]
                return value
            best = max(best, value)
        return best if best > -BEYOND else self._gain(tree, rest, held, spare, player, aim)

    def _through(
        self, step: Step, rest: str, held: Held, spare: Spare, player: int, aim: int
    ) -> int:
        """The same for one placement, over its options for a meeple."""
        child = step.child
        gain, after, left, free = step.play(held, spare, player, live := child.live(rest))
        fewer = (left[0] - 1, left[1]) if player == 0 else (left[0], left[1] - 1)
        best, bare, spent = -BEYOND, 0, 0
        for feature, points, completed in free if spare[player] else ():
            if completed:
                bare = max(bare, points)
                continue
            if feature in live:
                placed = {**after, feature: CODES[player]}
            elif points > max(bare, spent):
                # Of the features that nothing will change, only the richest is worth a meeple.
                placed, spent = after, points
            else:
                continue
            now = gain + points
            best = max(
                best, now - self._gain(child, rest, placed, fewer, 1 - player, now - aim + 1)
            )
            if best >= aim:
                return best
        # One more meeple never harms a player who has enough left for all the later turns.
        if not bare and best > -BEYOND and fewer[player] >= len(rest) // 2:
            return best
        now = gain + bare
        return max(best, now - self._gain(child, rest, after, left, 1 - player, now - aim + 1))

    def _steps(
        self, tree: Tree, letter: str, held: Held, player: int, spare: int
    ) -> Iterator[Step]:
        """What refuted one line mostly refutes the next, so the rest waits until it is needed."""
        if letter not in tree.listed:
            tried = tree.steps[letter]
            yield from tried
            for cell, tile in self._killers[letter]:
                if (step := tree.fitting(cell, tile)) and step not in tried:
                    tried.append(step)
                    yield step
            rest = [each for each in tree.every(letter) if each not in tried]
            rest.sort(key=lambda each: -each.at_once(held, player, spare))
            tried += rest
            tree.listed += letter
            yield from rest
        else:
            yield from tree.steps[letter]
