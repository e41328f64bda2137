"""From a move's value to its grade and rubric, for both kinds.

An optimum is `{"best": value, "moves": [[row, column, rotation, value, ...], ...]}`.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, claimed, field, integer, items, number, read_object
from gridplan._grading.prose import coverage, explanation
from gridplan._grading.reply import Reply
from gridplan._grading.rules import Grade, Illegal, P, Task, Verdict
from .layout import ROTATIONS, Placement, at

FLOOR = 0.1
WRONG_SCORES_PENALTY = 0.1
"""The quality that the best moves lose if all their stated scores are wrong."""
WEIGHTS = {
    "placement_validity": 0.35,
    "scoring_quality": 0.30,
    "reasoning_quality": 0.20,
    "format_compliance": 0.15,
}
TOPICS = (
    ("match", "fits", "terrain", "lines up", "line up"),
    ("rotat", "clockwise", "degree", "°", "orient"),
    ("strateg", "maximi", "best", "highest", "better", "optim", "alternative", "instead", "block"),
)

Value = Callable[[Task[P], Placement, Mapping[str, Any]], int]
"""The value of an answer's move. It may raise `Malformed` or `Illegal`."""


def values_of(optimum: Any) -> list[int]:
    """Every legal move's value."""
    return [value for move in optimum["moves"] for value in move[3:]]


def refuse_optimum(cause: str) -> NoReturn:
    raise TaskError(f"optimum does not belong to this spec: {cause}; make the task again")


def read_placement(answer: Mapping[str, Any]) -> Placement:
    return (*_coordinates(answer), _rotation(answer))


def best_by_cell(optimum: Any) -> list[int]:
    """The value of the best move on each cell, from the highest down."""
    cells: dict[tuple[int, int], list[int]] = {}
    for row, column, _, *values in optimum["moves"]:
        cells.setdefault((row, column), []).extend(values)
    return sorted(map(max, cells.values()), reverse=True)


def read_moves(answer: Mapping[str, Any], count: int) -> list[Mapping[str, Any]]:
    """The answer itself if one move is asked for, and otherwise the objects in its list."""
    if count == 1:
        return [answer]
    moves = items(field(answer, "moves"), "moves")
    if len(moves) != count:
        raise Malformed(f"moves has {len(moves)} items; it must have {count}")
    cells = list(map(_coordinates, moves))
    if repeated := [cell for cell in cells if cells.count(cell) > 1]:
        raise Illegal(f"two of the moves are at {at(repeated[0])}")
    return moves


def judge_move(
    metric: str,
    value_of: Value[P],
    task: Task[P],
    reply: Reply,
    count: int = 1,
    is_bound: Callable[[Task[P], tuple[int, int], int], bool] = lambda *_: False,
) -> Grade:
    """Grades an answer of `count` moves. If there are several, each must state its value.

    `metric` names a move's value. `is_bound` says whether the value on a cell is an upper bound.
    """
    best = task.optimum["best"] if count == 1 else sum(best_by_cell(task.optimum)[:count])
    worst = count * min(values_of(task.optimum))
    subject = f"the move's {metric} is" if count == 1 else f"the sum of the {metric}s is"
    moves: list[Mapping[str, Any]] = []
    answer: Mapping[str, Any] = {}
    value = claim = None
    wrong_scores: list[str] = []
    verdict: Verdict = "no_answer"
    detail = "the reply holds no answer"
    try:
        if reply.submission.strip():
            answer = read_object(reply.submission)
            claim = claimed(answer, "score")
            moves = read_moves(answer, count)
            values = [value_of(task, read_placement(move), move) for move in moves]
            if count > 1:
                scores = [number(field(move, "score"), "score") for move in moves]
                claim = sum(scores)
                wrong_scores = [
                    f"the one at {at(_coordinates(move))} is worth {worth}, not {score:g}"
                    for move, score, worth in zip(moves, scores, values, strict=True)
                    if score != worth
                ]
            value = sum(values)
    except Malformed as error:
        verdict, detail = "malformed", str(error)
    except Illegal as error:
        verdict, detail = "illegal", str(error)
    share = quality = 0.0
    if value == best and wrong_scores:
        share = 1.0
        quality = 1 - WRONG_SCORES_PENALTY * len(wrong_scores) / count
        verdict, detail = "wrong", f"the moves are the best, but {wrong_scores[0]}"
    elif value == best:
        share = quality = 1.0
        verdict, detail = "solved", f"{subject} {value}, the best"
    elif value is not None:
        share = (value - worst) / (best - worst)
        quality = FLOOR + (1 - FLOOR) * share
        if any(map(partial(is_bound, task), map(_coordinates, moves), values)):
            subject += " at most"
        verdict, detail = "suboptimal", f"{subject} {value}; the best is {best}"
    prose = explanation(reply.text) if quality and reply.tagged else ""
    parts = {
        "placement_validity": float(value is not None),
        "scoring_quality": share,
        "reasoning_quality": coverage(prose, TOPICS) * quality,
        "format_compliance": _format_score(moves[0] if moves else answer, reply.tagged),
    }
    metrics = {
        # Without a legal move there is no value, and the default must not raise a mean.
        metric: float(min(0, worst) if value is None else value),
        f"best_{metric}": float(best),
        "claim_made": float(claim is not None),
        "claim_correct": float(claim is not None and claim == value and not wrong_scores),
        **parts,
        "rubric": round(sum(WEIGHTS[name] * mark for name, mark in parts.items()), 12),
    }
    return Grade(verdict == "solved", quality, verdict, detail, metrics)


def _coordinates(answer: Mapping[str, Any]) -> tuple[int, int]:
    return integer(field(answer, "row"), "row"), integer(field(answer, "col"), "col")


def _rotation(answer: Mapping[str, Any]) -> int:
    rotation = integer(field(answer, "rotation"), "rotation")
    if rotation not in ROTATIONS:
        raise Malformed(f"rotation is {rotation}, not 0, 90, 180 or 270")
    return rotation


def _format_score(answer: Mapping[str, Any], tagged: bool) -> float:
    """A third each for coordinates, a rotation, and a decision: an object between the tags."""
    marks = int(tagged and bool(answer))
    for read in (_coordinates, _rotation):
        with suppress(Malformed):
            read(answer)
            marks += 1
    return marks / 3
