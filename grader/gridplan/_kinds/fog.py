"""`fog-route-v1`: reach G within a budget of moves, seeing only near where one has stood."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gridplan._grading.answers import Cell
from gridplan._grading.games import UNFINISHED, game_rules
from gridplan._grading.registry import Kind
from gridplan._grading.rules import Grade, Verdict
from . import route
from .route import MOVES, Board, format_error

KIND = "fog-route-v1"
WALL = "#"


class Fog(NamedTuple):
    board: Board
    sight: int


def parse(spec: Any) -> Fog:
    return Fog(route.parse(spec), spec.get("sight", 1))


class KnownMap:
    """All that the player knows. Every observation is made from this alone."""

    def __init__(self, height: int, width: int, at: Cell, goal: Cell, moves_left: int) -> None:
        self.height, self.width, self.at, self.goal = height, width, at, goal
        self.moves_left = moves_left
        self.seen: dict[Cell, str] = {}
        """A wall, a free cell or the goal."""

    def holds(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.height and 0 <= cell[1] < self.width

    def may_be_free(self, cell: Cell) -> bool:
        return self.seen.get(cell) != WALL and self.holds(cell)


class Sighting(NamedTuple):
    """The observation after a turn."""

    at: Cell
    moves_left: int
    new_cells: dict[Cell, str]
    """The cells seen for the first time, in reading order, with their marks."""
    error: str | None = None

    @property
    def summary(self) -> str:
        """The part that reads the same in every view."""
        error = f"Fault: {self.error}. That costs a move.\n" if self.error else ""
        nothing = "" if self.new_cells else " You see nothing new."
        return f"{error}You are at {_named(self.at)}. Moves left: {self.moves_left}.{nothing}"

    def __str__(self) -> str:
        lines = [self.summary]
        for (row, column), mark in self.new_cells.items():
            if (row, column - 1) in self.new_cells:
                lines[-1] += mark
            else:
                lines.append(f"{_named((row, column))} {mark}")
        return "\n".join(lines)


class Walk:
    def __init__(self, fog: Fog) -> None:
        board = fog.board
        start, goal = board.ends
        self._rows, self._sight, self._budget = board.rows, fog.sight, board.max_moves
        self.view = KnownMap(len(board.rows), len(board.rows[0]), start, goal, board.max_moves)
        self.trail = [start]
        self.turns = self._errors = self._malformed = 0
        self.opening = Sighting(start, board.max_moves, dict(self._look()))

    @property
    def done(self) -> bool:
        return self.view.at == self.view.goal or not self.view.moves_left

    def step(self, submission: str) -> Sighting:
        """An error ends the turn and uses up a move, so no walk has more turns than moves."""
        self.turns += 1
        view, new = self.view, list[tuple[Cell, str]]()
        error = format_error(submission, len(submission)) if submission else "there is no answer"
        self._malformed += bool(error)
        for number, move in enumerate("" if error else submission, 1):
            there = view.at[0] + MOVES[move][0], view.at[1] + MOVES[move][1]
            if not view.holds(there):
                error = f"move {number} would leave the board"
            elif view.seen[there] == WALL:
                error = f"move {number} hits the wall at {_named(there)}"
            else:
                view.at = there
                view.moves_left -= 1
                self.trail.append(there)
                new += self._look()
            if error or self.done:
                break
        if error:
            self._errors += 1
            view.moves_left -= 1
        return Sighting(view.at, view.moves_left, dict(sorted(new)), error)

    def grade(self) -> Grade:
        view, used = self.view, self._budget - self.view.moves_left
        success = view.at == view.goal
        verdict: Verdict = "solved" if success else "incomplete"
        if success:
            detail = f"the walk reaches the goal with {used} of {self._budget} moves"
        elif self.done and self._malformed == self.turns:
            verdict, detail = "malformed", "no turn has an answer in the right form"
        else:
            detail = f"the moves run out at {_named(view.at)}" if self.done else UNFINISHED
        counts = {"turns": self.turns, "illegal_moves": self._errors, "moves_used": used}
        metrics = {name: float(count) for name, count in counts.items()}
        return Grade(success, float(success), verdict, detail, metrics)

    def _look(self) -> Iterator[tuple[Cell, str]]:
        """Records what is in sight, and yields the cells that are new, with their marks."""
        view, sight, (row, column) = self.view, self._sight, self.view.at
        for down in range(max(row - sight, 0), min(row + sight + 1, view.height)):
            for across in range(max(column - sight, 0), min(column + sight + 1, view.width)):
                if (cell := (down, across)) not in view.seen:
                    view.seen[cell] = self._rows[down][across].replace("S", ".")
                    yield cell, view.seen[cell]


def _named(cell: Cell) -> str:
    return f"({cell[0]},{cell[1]})"


RULES = game_rules(parse, Walk)
KINDS = [Kind(KIND, RULES, "gridplan_builder._kinds.fog.maker:MAKER")]
