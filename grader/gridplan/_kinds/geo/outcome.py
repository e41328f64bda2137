"""What a replay found, for the two sorts of geospatial answer: a plan and a number."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from gridplan._answers import field, read_object
from gridplan._errors import TaskError
from gridplan._rules import Verdict

# Covers the rounding of a stored optimum and the order in which floats were added.
TOLERANCE = 1e-6
BEST_FAILURE = 0.999
_BANDS = ((0.01, 1.0), (0.05, 0.75), (0.10, 0.5), (0.20, 0.25))


class Outcome(NamedTuple):
    verdict: Verdict
    detail: str
    quality: float = 0.0
    cost_accuracy: float = 0.0
    overlap: float = 0.0
    failed_step: int = 0
    """The move that broke a rule, counted from 1; 0 when none did."""


class Illegal(Exception):
    """Raised by a replay at the move that breaks a rule."""

    def __init__(self, detail: str, step: int = 0) -> None:
        super().__init__(detail)
        self.outcome = Outcome("illegal", detail, failed_step=step)


def band(value: float | None, truth: float) -> float:
    """1, 0.75, 0.5 or 0.25 for a value within 1, 5, 10 or 20% of the truth; else 0."""
    if value is None:
        return 0.0
    error = abs(value - truth)
    return next((mark for share, mark in _BANDS if error <= share * abs(truth) + TOLERANCE), 0.0)


def jaccard(these: Iterable[Hashable], those: Iterable[Hashable]) -> float:
    first, second = set(these), set(those)
    return len(first & second) / len(first | second) if first or second else 1.0


def legal_plan(
    achieved: float, optimum: float, claim: float | None, overlap: float, *, maximise: bool = False
) -> Outcome:
    """The outcome of a legal, complete plan whose replay cost (or earned) `achieved`."""
    loss = optimum - achieved if maximise else achieved - optimum
    slack = TOLERANCE + 1e-12 * abs(optimum)
    if loss < -slack:
        raise TaskError(f"optimum is {optimum}, but a legal plan achieves {achieved}")
    accuracy = min(band(claim, optimum), band(achieved, optimum))
    said = f"the plan {'earns' if maximise else 'costs'} {achieved:.10g}"
    if loss <= slack:
        return Outcome("solved", f"{said}, the optimum", 1.0, accuracy, 1.0)
    quality = achieved / optimum if maximise else optimum / achieved
    return Outcome(
        "suboptimal", f"{said}; the optimum is {optimum:.10g}", quality, accuracy, overlap
    )


def with_overlap(
    outcome: Outcome,
    path: Iterable[Hashable],
    answer: str,
    read: Callable[[object], Iterable[Hashable]],
) -> Outcome:
    """Sets a suboptimal path's overlap with the row's `answer`, which is read only then."""
    if outcome.verdict == "solved":
        return outcome
    return outcome._replace(overlap=jaccard(path, read(field(read_object(answer), "path"))))
