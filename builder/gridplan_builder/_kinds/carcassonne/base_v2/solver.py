"""Minimax with alpha-beta pruning over the last tiles of a game between two players."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from gridplan._grading import Cell
from gridplan._kinds.carcassonne.base_v2 import WINDOW, Ending
from gridplan._kinds.carcassonne.shared import Board, Change, Position, Tile, fitting, tile_of
from gridplan_builder._kinds.carcassonne.base import Move, best_of, one_turn, solution
from gridplan_builder._tasks import Solution

BEYOND = 10**9
KILLERS = 3


class Tree:
    """A board and the boards that follow it. They are the same wherever the meeples stand, so all
    the lines with the same placements share them."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._changes: dict[tuple[Cell, Tile], Change] = {}
        self._placements: dict[str, list[Change]] = {}
        self._children: dict[tuple[Cell, Tile], Tree] = {}

    def change(self, cell: Cell, tile: Tile) -> Change:
        if (cell, tile) not in self._changes:
            self._changes[cell, tile] = self.board.change(cell, tile)
        return self._changes[cell, tile]

    def placements(self, position: Position) -> list[Change]:
        """All those of the position's next tile."""
        if (letter := position.hand[0]) not in self._placements:
            self._placements[letter] = [
                self.change((row, column), tile_of(letter, rotation))
                for row, column, rotation in position.placements()
            ]
        return self._placements[letter]

    def child(self, change: Change) -> "Tree":
        if (key := (change.cell, change.tile)) not in self._children:
            self._children[key] = Tree(self.board.after(change))
        return self._children[key]


class Minimax:
    """Searches from one board. The order in which it tries moves changes its speed alone."""

    def __init__(self, board: Board) -> None:
        self._root = Tree(board)
        self._killers: dict[str, list[tuple[Cell, Tile]]] = defaultdict(list)
        """For each letter, the placements that were best most recently."""

    def margin(self, position: Position, move: Move, floor: int, ceiling: int = BEYOND) -> int:
        """A move's final margin under best play, or the nearer limit if it lies outside them."""
        after, child = self._play(position, move)
        return min(max(floor, -self._value(after, child, -ceiling, -floor)), ceiling)

    def margin_alone(self, position: Position, move: Move, letter: str) -> int:
        """The margin if the opponent passed, and the mover then played one more tile."""
        after, child = self._play(position, move)
        again = Position(
            child.board,
            after.meeples,
            after.scores,
            position.to_move,
            [letter],
            (after.owners, after.standing),
        )
        return self._value(again, child, -BEYOND, BEYOND)

    def moves(self, position: Position, window: int, count: int = 1) -> list[Move]:
        """Every legal move with its final margin, raised to at least `window` below the last on the
        best shortlist of `count`."""
        moves, cells, last = one_turn(position), dict[Cell, int](), -BEYOND
        for index in sorted(range(len(moves)), key=lambda index: -moves[index].margin):
            move = moves[index]
            # Narrow limits prune best, so only a move that makes the list so far gets wide ones.
            margin = self.margin(position, move, last - window, last + 1)
            if margin > last:
                margin = self.margin(position, move, last)
                cells[move.change.cell] = max(margin, cells.get(move.change.cell, margin))
                last = nlargest(count, [*cells.values(), *[last] * count])[-1]
            moves[index] = move._replace(margin=margin)
        return [move._replace(margin=max(move.margin, last - window)) for move in moves]

    def _play(self, position: Position, move: Move) -> tuple[Position, Tree]:
        # The tree's boards hold the features of its own changes, and not those of the move's.
        change = self._root.change(move.change.cell, move.change.tile)
        child = self._root.child(change)
        return position.play(change, move.meeple, child.board), child

    def _value(self, position: Position, tree: Tree, low: int, high: int) -> int:
        """The mover's final margin. Outside `low` to `high`, it is only a bound on that."""
        if not position.hand:
            return position.standing[position.to_move] - position.standing[1 - position.to_move]
        best, chosen = -BEYOND, None
        last = len(position.hand) == 1
        for change in self._changes(position, tree):
            margins = position.margins(change)
            if last:
                value = max(margins.values())
            else:
                child, value = tree.child(change), -BEYOND
                for meeple in sorted(margins, key=margins.__getitem__, reverse=True):
                    after = position.play(change, meeple, child.board)
                    value = max(value, -self._value(after, child, -high, -max(low, best, value)))
                    if value >= high:
                        break
            if value > best:
                best, chosen = value, (change.cell, change.tile)
                if best >= high:
                    break
        if chosen is None:
            return self._value(position.drawn(), tree, low, high)
        if best > low and (killers := self._killers[position.hand[0]])[:1] != [chosen]:
            others = [each for each in killers if each != chosen]
            self._killers[position.hand[0]] = [chosen, *others[: KILLERS - 1]]
        return best

    def _changes(self, position: Position, tree: Tree) -> Iterator[Change]:
        """What refuted one line mostly refutes the next, so the rest waits until it is needed."""
        needs, tried = tree.board.layout.open, []
        for cell, tile in self._killers[position.hand[0]]:
            if cell in needs and fitting(tile.edges, (0,), needs[cell]):
                tried.append((cell, tile))
                yield tree.change(cell, tile)
        rest = [each for each in tree.placements(position) if each[:2] not in tried]
        if len(position.hand) > 1:
            rest.sort(key=lambda change: -max(position.margins(change).values()))
        yield from rest


def shortlist(ranked: Iterable[Move], count: int) -> list[Move]:
    """The first move on each of the first `count` cells."""
    cells: dict[Cell, Move] = {}
    for move in ranked:
        cells.setdefault(move.change.cell, move)
    return list(cells.values())[:count]


def answer_of(moves: Sequence[Move]) -> str:
    listed = ", ".join(move.submission() for move in moves)
    return listed if len(moves) == 1 else f'{{"moves": [{listed}]}}'


def solve(ending: Ending) -> Solution:
    """The schema's 72 tiles bound the effort."""
    moves = Minimax(ending.board).moves(ending, WINDOW, ending.shortlist)
    position: Position = ending
    line, move = [], best_of(moves)
    while (position := position.play(move.change, move.meeple).drawn()).hand:
        move = best_of(Minimax(position.board).moves(position, 1))
        line.append(list(move.listed()))
    optimum, answer = solution(moves, line=line)
    if ending.shortlist > 1:
        answer = answer_of(
            shortlist(sorted(moves, key=lambda move: -move.margin), ending.shortlist)
        )
    return Solution(optimum, answer)
