"""`fog-route-v1`: reach G within a budget of moves, seeing only near where one has stood."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from gridplan._grading.answers import Cell
from gridplan._grading.games import UNFINISHED, game_rules
from gridplan._grading.kinds import Kind
from gridplan._grading.rules import Grade, Verdict
from gridplan._kinds import route
from gridplan._kinds.route import MOVES, Board, form_fault

KIND = "fog-route-v1"
WALL = "#"


class Fog(NamedTuple):
    board: Board
    sight: int


def parse(spec: Any) -> Fog:
    return Fog(route.parse(spec), spec.get("sight", 1))


class View:
    """All that the player knows. Every message is made from this alone."""

    def __init__(self, height: int, width: int, at: Cell, goal: Cell, moves_left: int) -> None:
        self.height, self.width, self.at, self.goal = height, width, at, goal
        self.moves_left = moves_left
        self.seen: dict[Cell, str] = {}
        """A wall, a free cell or the goal."""

    def holds(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.height and 0 <= cell[1] < self.width


class Walk:
    def __init__(self, fog: Fog) -> None:
        board, self._rows, self._sight = fog.board, fog.board.rows, fog.sight
        start, goal = (board.locate(board.cells.index(end)) for end in "SG")
        self.view = View(len(board.rows), len(board.rows[0]), start, goal, board.max_moves)
        self.trail, self.turns, self.faults, self._budget = [start], 0, 0, board.max_moves
        self._unread = 0
        self.opening = self._report(list(self._look()))

    @property
    def done(self) -> bool:
        return self.view.at == self.view.goal or not self.view.moves_left

    def step(self, submission: str) -> str:
        """A fault ends the turn and uses up a move, so no walk has more turns than moves."""
        self.turns += 1
        view, new = self.view, list[Cell]()
        fault = form_fault(submission, len(submission)) if submission else "there is no answer"
        self._unread += bool(fault)
        for number, move in enumerate("" if fault else submission, 1):
            there = view.at[0] + MOVES[move][0], view.at[1] + MOVES[move][1]
            if not view.holds(there):
                fault = f"move {number} would leave the board"
            elif view.seen[there] == WALL:
                fault = f"move {number} hits the wall at {_named(there)}"
            else:
                view.at, view.moves_left = there, view.moves_left - 1
                self.trail.append(there)
                new += self._look()
            if fault or self.done:
                break
        if not fault:
            return self._report(new)
        self.faults, view.moves_left = self.faults + 1, view.moves_left - 1
        return f"Fault: {fault}. That costs a move.\n{self._report(new)}"

    def grade(self) -> Grade:
        view, used = self.view, self._budget - self.view.moves_left
        success = view.at == view.goal
        verdict: Verdict = "solved" if success else "incomplete"
        if success:
            detail = f"the walk reaches the goal with {used} of {self._budget} moves"
        elif self.done and self._unread == self.turns:
            verdict, detail = "malformed", "no turn has an answer in the right form"
        else:
            detail = f"the moves run out at {_named(view.at)}" if self.done else UNFINISHED
        counts = {"turns": self.turns, "illegal_moves": self.faults, "moves_used": used}
        metrics = {name: float(count) for name, count in counts.items()}
        return Grade(success, float(success), verdict, detail, metrics)

    def _look(self) -> Iterator[Cell]:
        """Gives the cells that it sees for the first time."""
        view, sight, (row, column) = self.view, self._sight, self.view.at
        for down in range(max(row - sight, 0), min(row + sight + 1, view.height)):
            for across in range(max(column - sight, 0), min(column + sight + 1, view.width)):
                if (cell := (down, across)) not in view.seen:
                    view.seen[cell] = self._rows[down][across].replace("S", ".")
                    yield cell

    def _report(self, new: list[Cell]) -> str:
        view = self.view
        lines = [f"You are at {_named(view.at)}. Moves left: {view.moves_left}."]
        for _, group in groupby(enumerate(sorted(new)), lambda it: (it[1][0], it[1][1] - it[0])):
            cells = [cell for _, cell in group]
            lines.append(f"{_named(cells[0])} {''.join(map(view.seen.__getitem__, cells))}")
        return "\n".join(lines) if new else f"{lines[0]} You see nothing new."


def _named(cell: Cell) -> str:
    return f"({cell[0]},{cell[1]})"


RULES = game_rules(parse, Walk)
KINDS = [Kind(KIND, RULES, "gridplan_builder._kinds.fog.maker:MAKER")]
