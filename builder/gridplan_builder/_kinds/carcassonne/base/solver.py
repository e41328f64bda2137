"""The final margin of every move in a base-game position."""

from typing import NamedTuple

from gridplan._kinds.carcassonne.shared.features import Change
from gridplan._kinds.carcassonne.shared.game import Meeple, Position
from gridplan_builder._kinds.carcassonne.shared.moves import submission
from gridplan_builder._tasks.maker import Solution


class Move(NamedTuple):
    change: Change
    meeple: Meeple
    margin: int

    def listed(self) -> tuple[int, int, int, str | None]:
        """Row, column, rotation and the name of the meeple's segment."""
        tile = self.change.tile
        name = None if self.meeple is None else tile.segments[self.meeple].name
        return *self.change.cell, tile.rotation, name

    def submission(self) -> str:
        *placement, name = self.listed()
        return submission(placement, meeple=name)


def one_turn(position: Position) -> list[Move]:
    """Every legal move, with its margin if the game ended there."""
    return [
        Move(change, meeple, margin)
        for change in position.changes()
        for meeple, margin in position.margins(change).items()
    ]


def against_best_reply(position: Position, change: Change) -> list[Move]:
    """The moves with one placement, with their margins after the opponent's best reply."""
    board = position.board.after(change)
    margins = position.margins(change)
    seconds = {meeple: position.play(change, meeple, board) for meeple in margins}
    # What a reply does to the features is the same wherever the meeple went.
    replies = list(seconds[None].changes())
    if not replies:
        return [Move(change, *each) for each in margins.items()]
    return [
        Move(change, meeple, -max(max(second.margins(reply).values()) for reply in replies))
        for meeple, second in seconds.items()
    ]


def legal_moves(position: Position) -> list[Move]:
    """Every legal move, with its final margin."""
    if len(position.hand) == 1:
        return one_turn(position)
    return [move for change in position.changes() for move in against_best_reply(position, change)]


def best_of(moves: list[Move]) -> Move:
    return max(moves, key=lambda move: move.margin)


def solution(moves: list[Move], **more: object) -> Solution:
    """From every legal move with its margin, and any further fields of the optimum."""
    table: list[list[int]] = []
    for change, meeple, margin in moves:
        if meeple is None:
            table.append([*change.cell, change.tile.rotation])
        table[-1].append(margin)
    best = best_of(moves)
    *placement, name = best.listed()
    optimum = {"best": best.margin, "moves": table, **more}
    return Solution(optimum, submission(placement, meeple=name, score=best.margin))


def solve(position: Position) -> Solution:
    """The schema's 72 tiles bound the effort: the fullest board takes well under a second."""
    moves = legal_moves(position)
    best = best_of(moves)
    if len(position.hand) > 1 and (replies := one_turn(position.play(best.change, best.meeple))):
        return solution(moves, reply=list(best_of(replies).listed()))
    return solution(moves)
