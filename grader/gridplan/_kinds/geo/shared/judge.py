"""The geospatial kinds' rubric, on top of the rules for a JSON answer."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gridplan._grading.answers import claimed, fits_schema, read_object
from gridplan._grading.json_rules import TOLERANCE, Judgement, Replay, json_rules, judge_total
from gridplan._grading.prose import explanation
from gridplan._grading.reply import Reply
from gridplan._grading.rules import Illegal, P, Rules, Task
from gridplan._kinds.geo.shared.rubric import WEIGHTS, Scope, prose_parts

_BANDS = ((0.01, 1.0), (0.05, 0.75), (0.10, 0.5), (0.20, 0.25))


@dataclass(frozen=True)
class Outcome(Judgement):
    """A judgement with the marks that the rubric takes from the replay."""

    cost_accuracy: float = 0.0
    overlap: float = 0.0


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
    found = judge_total(task, achieved, maximise=maximise)
    accuracy = min(band(claimed(answer, claim), task.optimum), band(achieved, task.optimum))
    overlap = 1.0
    if found.verdict != "solved":
        overlap = jaccard(visited(answer), visited(read_object(task.answer)))
    return Outcome(found.verdict, found.detail, found.quality, accuracy, overlap)


def geo_rules(
    kind: str, parse: Callable[[Any], P], replay: Replay[P], scope: Callable[[Task[P]], Scope]
) -> Rules[P]:
    return json_rules(parse, replay, partial(_rubric, kind, scope))


def _rubric(
    kind: str,
    scope: Callable[[Task[P]], Scope],
    task: Task[P],
    reply: Reply,
    found: Judgement,
    quality: float,
) -> dict[str, float]:
    readable = found.verdict not in ("malformed", "no_answer")
    tagged = reply.tagged and bool(reply.submission)
    form = (tagged + (readable and fits_schema(kind, reply.submission))) / 2
    marks = found if isinstance(found, Outcome) else Outcome(found.verdict, found.detail)
    applies = scope(task)
    parts = {"answer_format_compliance": form}
    if applies.has_cost:
        parts["path_cost_accuracy"] = marks.cost_accuracy
    if applies.has_path:
        parts["path_sequence_accuracy"] = marks.overlap
    text = explanation(reply.text) if quality and reply.tagged else ""
    for name, mark in prose_parts(text, applies, task.spec_text).items():
        parts[name] = mark * quality
    total = sum(WEIGHTS[name] * mark for name, mark in parts.items())
    metrics = {name: float(parts.get(name, 0.0)) for name in WEIGHTS}
    return metrics | {"rubric": total / sum(WEIGHTS[name] for name in parts)}
