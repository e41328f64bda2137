"""`route-v1`: walk from S to G with the letters U, D, L and R."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.kinds import Kind
from gridplan._grading.reply import Reply
from gridplan._grading.rules import Grade, Rules, Task, Verdict

KIND = "route-v1"

MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
OPEN = ".SG"

_NOT_A_MOVE = re.compile("[^UDLR]")
_OFF_BOARD = " "
_FIRST_CELL = len('{"board":["')
_SHORT_LENGTHS = {str(length): length for length in range(256)}


@dataclass(frozen=True, slots=True)
class Board:
    rows: tuple[str, ...]
    max_moves: int
    cells: str
    """The rows end to end, padded so that a step off any side meets a cell that is not open."""
    stride: int

    def locate(self, position: int) -> tuple[int, int]:
        """The row and column of an index into `cells`; one past the edge for a step off it."""
        row, column = divmod(position, self.stride)
        return row - 1, column - 1


def parse(spec: Any) -> Board:
    rows = tuple(spec["board"])
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise TaskError(
                f"spec.board[{index}] has {len(row)} cells and the first row has {len(rows[0])}; "
                "all rows must be of one length"
            )
    edge = _OFF_BOARD * len(rows[0])
    cells = "".join(_OFF_BOARD + row + _OFF_BOARD for row in (edge, *rows, edge))
    for letter, name in (("S", "start"), ("G", "goal")):
        if (count := cells.count(letter)) != 1:
            raise TaskError(
                f"spec.board has {count} {name} cells; a board needs exactly one {letter}"
            )
    return Board(rows, spec["max_moves"], cells, len(edge) + 2)


def check(task: Task[Board]) -> None:
    if task.optimum > task.problem.max_moves:
        raise TaskError(f"optimum is {task.optimum}, more than spec.max_moves allows")


@lru_cache(maxsize=64)
def steps(stride: int) -> dict[str, int]:
    """How far each letter moves an index into cells that lie `stride` to a row."""
    return {letter: down * stride + right for letter, (down, right) in MOVES.items()}


def replay(cells: str, stride: int, moves: str) -> tuple[int, int]:
    """Where the walk from S ends and after how many moves: at G, at a collision or at the last."""
    position, step, executed = cells.index("S"), steps(stride), 0
    for move in moves:
        position += step[move]
        executed += 1
        if cells[position] not in ".S":
            break
    return position, executed


def form_fault(moves: str, max_moves: int) -> str | None:
    if len(moves) > max_moves:
        return f"the answer has {len(moves)} characters; at most {max_moves} moves are allowed"
    if bad := _NOT_A_MOVE.search(moves):
        return f"character {bad.end()} is {bad[0]!a}; only U, D, L and R are allowed"
    return None


def outcome(board: Board, moves: str) -> tuple[Verdict, str, int]:
    """The verdict, its detail and the number of moves that ran."""
    if not moves:
        return "no_answer", "the reply holds no answer", 0
    if fault := form_fault(moves, board.max_moves):
        return "malformed", fault, 0
    position, executed = replay(board.cells, board.stride, moves)
    row, column = board.locate(position)
    match board.cells[position]:
        case "G":
            return "solved", f"move {executed} reaches the goal", executed
        case "#":
            return (
                "illegal",
                f"move {executed} hits the wall at row {row}, column {column}",
                executed,
            )
        case "." | "S":
            return "incomplete", f"the route stops at row {row}, column {column}", executed
    return "illegal", f"move {executed} leaves the board", executed


def judge(task: Task[Board], reply: Reply) -> Grade:
    verdict, detail, executed = outcome(task.problem, reply.submission)
    success = verdict == "solved"
    forgiven = reply.submission.upper()
    for separator in " \t\r\n,":
        forgiven = forgiven.replace(separator, "")
    lenient = outcome(task.problem, forgiven)[0] if verdict == "malformed" else verdict
    metrics = {
        "shortest_length": float(task.optimum),
        "executed_moves": float(executed),
        "lenient_success": float(lenient == "solved"),
    }
    return Grade(success, float(success), verdict, detail, metrics)


@lru_cache(maxsize=64)
def _compact_form(width: int) -> tuple[Callable[[str], re.Match[str] | None], int, str]:
    """For specs as the builder writes them: a matcher, the stride and a row of padding."""
    row, stride = f'"[.#SG]{{{width}}}+"', width + len('","')
    spec = rf'\{{"board":\[{row}(?:,{row}){{0,1023}}+\],"max_moves":([1-9][0-9]{{0,5}})\}}'
    return re.compile(spec).fullmatch, stride, _OFF_BOARD * stride


def quick_score(spec: str, optimum: str, moves: str) -> float | None:
    """Replays on the spec's own text, where the quotes and commas serve as the board's edge."""
    width = spec.find('"', _FIRST_CELL) - _FIRST_CELL
    if not 0 < width <= 1024:
        return None
    matches, stride, padding = _compact_form(width)
    if not (found := matches(spec)) or spec.count("S") != 1 or spec.count("G") != 1:
        return None
    max_moves = int(found[1])
    if not 0 < _SHORT_LENGTHS.get(optimum, 0) <= max_moves:
        return None
    if len(moves) > max_moves or moves.strip("UDLR"):
        return 0.0
    # A step off the top gives a negative index, which wraps round into this same padding.
    cells = spec + padding
    return 1.0 if cells[replay(cells, stride, moves)[0]] == "G" else 0.0


RULES = Rules(parse, judge, check, quick_score)
KINDS = [Kind(KIND, RULES, "gridplan_builder._kinds.route.maker:MAKER")]
