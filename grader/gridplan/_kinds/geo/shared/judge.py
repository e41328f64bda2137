"""The judge of every geospatial kind: from a kind's replay of an answer to a grade."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from gridplan._errors import TaskError
from gridplan._grading.answers import Malformed, claimed, fits_schema, read_object
from gridplan._grading.prose import explanation
from gridplan._grading.reply import Reply
from gridplan._grading.rules import Grade, Illegal, P, Rules, Task, Verdict
from gridplan._kinds.geo.shared.rubric import WEIGHTS, Scope, prose_parts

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


def illegal(error: Illegal) -> Outcome:
    return Outcome("illegal", str(error), failed_step=error.step)


def band(value: float | None, truth: float) -> float:
    """1, 0.75, 0.5 or 0.25 for a value within 1, 5, 10 or 20% of the truth; else 0."""
    if value is None:
        return 0.0
    error = abs(value - truth)
    return next((mark for share, mark in _BANDS if error <= share * abs(truth) + TOLERANCE), 0.0)


def jaccard(these: Iterable[Hashable], those: Iterable[Hashable]) -> float:
    first, second = set(these), set(those)
    return len(first & second) / len(first | second) if first or second else 1.0


def plan_outcome(
    task: Task[Any],
    answer: Mapping[str, Any],
    achieved: float,
    visited: Callable[[Mapping[str, Any]], Iterable[Hashable]],
    claim: str = "cost",
    *,
    maximise: bool = False,
) -> Outcome:
    """The outcome of a legal, complete plan whose replay cost (or earned) `achieved`.

    `visited` reads the places that a plan passes, and `claim` names the answer's own figure.
    """
    optimum = task.optimum
    loss = optimum - achieved if maximise else achieved - optimum
    slack = TOLERANCE + 1e-12 * abs(optimum)
    if loss < -slack:
        raise TaskError(f"optimum is {optimum}, but a legal plan achieves {achieved}")
    accuracy = min(band(claimed(answer, claim), optimum), band(achieved, optimum))
    said = f"the plan {'earns' if maximise else 'costs'} {achieved:.10g}"
    if loss <= slack:
        return Outcome("solved", said, 1.0, accuracy, 1.0)
    quality = achieved / optimum if maximise else optimum / achieved
    overlap = jaccard(visited(answer), visited(read_object(task.answer)))
    return Outcome(
        "suboptimal", f"{said}; the optimum is {optimum:.10g}", quality, accuracy, overlap
    )


Replay = Callable[[Task[P], Mapping[str, Any]], Outcome]
"""Judges the answer's JSON object. It may raise `Malformed` or `Illegal`."""


def geo_rules(
    kind: str,
    parse: Callable[[Any], P],
    replay: Replay[P],
    scope: Callable[[Task[P]], Scope],
) -> Rules[P]:
    """The rules of a kind whose answer is a JSON object and whose rubric is this one."""

    def run(task: Task[P], submission: str) -> Outcome:
        if not submission.strip():
            return Outcome("no_answer", "the reply holds no answer")
        try:
            return replay(task, read_object(submission))
        except Malformed as error:
            return Outcome("malformed", str(error))
        except Illegal as error:
            return illegal(error)

    def check(task: Task[P]) -> None:
        # A wrong optimum would otherwise score every right reply 0 without a word.
        outcome = run(task, task.answer)
        if outcome.verdict != "solved":
            raise TaskError(f"answer does not achieve optimum on this spec: {outcome.detail}")

    def judge(task: Task[P], reply: Reply) -> Grade:
        outcome = run(task, reply.submission)
        success = outcome.verdict == "solved"
        quality = 1.0 if success else min(outcome.quality, BEST_FAILURE)
        readable = outcome.verdict not in ("malformed", "no_answer")
        tagged = reply.tagged and bool(reply.submission)
        form = (tagged + (readable and fits_schema(kind, reply.submission))) / 2
        applies = scope(task)
        parts = {"answer_format_compliance": form}
        if applies.has_cost:
            parts["path_cost_accuracy"] = outcome.cost_accuracy
        if applies.has_path:
            parts["path_sequence_accuracy"] = outcome.overlap
        text = explanation(reply.text) if quality and reply.tagged else ""
        for name, mark in prose_parts(text, applies, task.spec_text).items():
            parts[name] = mark * quality
        total = sum(WEIGHTS[name] * mark for name, mark in parts.items())
        metrics = {name: float(parts.get(name, 0.0)) for name in WEIGHTS}
        metrics["rubric"] = total / sum(WEIGHTS[name] for name in parts)
        metrics["failed_step"] = float(outcome.failed_step)
        return Grade(success, quality, outcome.verdict, outcome.detail, metrics)

    return Rules(parse, judge, check)
