"""Routes from S to G, in the letters U, D, L and R.

In `route-v1` any route within `max_moves` succeeds. In `route-v2` only a shortest one does.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.registry import Kind
from gridplan._grading.reply import Reply
from gridplan._grading.rules import Grade, Rules, Task, Verdict

KIND, KIND_V2 = "route-v1", "route-v2"
LONGEST_ANSWER = 2**20

MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
OPEN = ".SG"

_NO_SEPARATORS = str.maketrans("", "", " \t\r\n,")
_OFF_BOARD = " "


@dataclass(frozen=True, slots=True)
class Board:
    rows: tuple[str, ...]
    max_moves: int
    cells: str
    """The rows end to end, padded so that a step off any side meets a cell that is not open."""
    stride: int
    start: int
    """An index into `cells`, as `goal` is."""
    goal: int

    def locate(self, position: int) -> tuple[int, int]:
        """The row and column of an index into `cells`; one past the edge for a step off it."""
        row, column = divmod(position, self.stride)
        return row - 1, column - 1

    @property
    def ends(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return self.locate(self.start), self.locate(self.goal)


def parse(spec: Any) -> Board:
    rows = tuple(spec["board"])
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise TaskError(
                f"spec.board[{index}] has {len(row)} cells and the first row has {len(rows[0])}; "
                "all rows must be of one length"
            )
    stride = len(rows[0]) + 2
    margin = _OFF_BOARD * (stride + 1)
    cells = margin + (2 * _OFF_BOARD).join(rows) + margin
    for letter, name in (("S", "start"), ("G", "goal")):
        if (count := cells.count(letter)) != 1:
            raise TaskError(
                f"spec.board has {count} {name} cells; a board needs exactly one {letter}"
            )
    max_moves = spec.get("max_moves", LONGEST_ANSWER)
    return Board(rows, max_moves, cells, stride, cells.index("S"), cells.index("G"))


def check(task: Task[Board]) -> None:
    if task.optimum > task.problem.max_moves:
        raise TaskError(f"optimum is {task.optimum}, more than spec.max_moves allows")


@lru_cache(maxsize=64)
def steps(stride: int) -> dict[str, int]:
    """What each move adds to an index into `cells`."""
    return {letter: down * stride + right for letter, (down, right) in MOVES.items()}


def format_error(moves: str, max_moves: int) -> str | None:
    if len(moves) > max_moves:
        return f"the answer has {len(moves)} characters; at most {max_moves} moves are allowed"
    if rest := moves.lstrip("UDLR"):
        number = len(moves) - len(rest) + 1
        return f"character {number} is {rest[0]!a}; only U, D, L and R are allowed"
    return None


def replay(board: Board, moves: str) -> tuple[Verdict, str, int]:
    """The verdict, its detail and the number of moves that ran."""
    if not moves:
        return "no_answer", "the reply holds no answer", 0
    if error := format_error(moves, board.max_moves):
        return "malformed", error, 0
    cells, position, step = board.cells, board.start, steps(board.stride)
    for count, move in enumerate(moves, 1):
        position += step[move]
        if (cell := cells[position]) == ".":
            continue
        if cell == "G":
            return "solved", f"move {count} reaches the goal", count
        if cell == _OFF_BOARD:
            return "illegal", f"move {count} leaves the board", count
        if cell == "#":
            return "illegal", f"move {count} hits the wall at {_named(board, position)}", count
    return "incomplete", f"the route stops at {_named(board, position)}", len(moves)


def _named(board: Board, position: int) -> str:
    row, column = board.locate(position)
    return f"row {row}, column {column}"


def judge(task: Task[Board], reply: Reply) -> Grade:
    verdict, detail, executed = replay(task.problem, reply.submission)
    success = lenient = verdict == "solved"
    if verdict == "malformed":
        cleaned = reply.submission.upper().translate(_NO_SEPARATORS)
        lenient = replay(task.problem, cleaned)[0] == "solved"
    metrics = {
        "shortest_length": float(task.optimum),
        "executed_moves": float(executed),
        "lenient_success": float(lenient),
    }
    return Grade(success, float(success), verdict, detail, metrics)


def judge_shortest(task: Task[Board], reply: Reply) -> Grade:
    """Every letter counts towards the length, even one after the goal is reached."""
    result, length = judge(task, reply), len(reply.submission.translate(_NO_SEPARATORS))
    if length <= task.optimum:
        return result
    metrics = result.metrics | {"lenient_success": 0.0}
    if not result.success:
        return Grade(False, 0.0, result.verdict, result.detail, metrics)
    detail = f"the route has {length} moves; the shortest has {task.optimum}"
    return Grade(False, task.optimum / length, "suboptimal", detail, metrics)


KINDS = [
    Kind(KIND, Rules(parse, judge, check), "gridplan_builder._kinds.route.maker:MAKER"),
    Kind(KIND_V2, Rules(parse, judge_shortest), "gridplan_builder._kinds.route.shortest:MAKER"),
]
