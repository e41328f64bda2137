"""From a geospatial kind's replay to its grade, with the weighted rubric."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gridplan._answers import Malformed, fits_schema, read_object
from gridplan._errors import TaskError
from gridplan._explanation import Topic, coverage, explanation
from gridplan._kinds.geo import prose
from gridplan._kinds.geo.outcome import BEST_FAILURE, Illegal, Outcome
from gridplan._reply import Reply
from gridplan._rules import Grade, P, Rules, Task

WEIGHTS = {
    "path_cost_accuracy": 0.25,
    "path_sequence_accuracy": 0.20,
    "algorithm_reasoning": 0.15,
    "geospatial_concepts": 0.12,
    "answer_format_compliance": 0.10,
    "multi_objective_reasoning": 0.10,
    "domain_depth": 0.08,
}

Replay = Callable[[Task[P], Mapping[str, Any]], Outcome]
"""Judges the answer's JSON object. It may raise `Malformed` or `Illegal`."""


class Scope(NamedTuple):
    """Which parts of the rubric apply to a task, and what the prose parts look for."""

    concepts: tuple[Topic, ...]
    algorithms: Topic = ()
    criteria: tuple[Topic, ...] = ()
    has_cost: bool = True
    has_path: bool = True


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
            return error.outcome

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
        for name, mark in _prose_parts(text, applies, task.spec_text).items():
            parts[name] = mark * quality
        total = sum(WEIGHTS[name] * mark for name, mark in parts.items())
        metrics = {name: float(parts.get(name, 0.0)) for name in WEIGHTS}
        metrics["rubric"] = total / sum(WEIGHTS[name] for name in parts)
        metrics["failed_step"] = float(outcome.failed_step)
        return Grade(success, quality, outcome.verdict, outcome.detail, metrics)

    return Rules(parse, judge, check)


def _prose_parts(text: str, applies: Scope, spec_text: str) -> dict[str, float]:
    parts = {
        "geospatial_concepts": coverage(text, applies.concepts),
        "domain_depth": prose.domain_depth(text, spec_text),
    }
    if applies.algorithms:
        parts["algorithm_reasoning"] = prose.algorithm_reasoning(text, applies.algorithms)
    if applies.criteria:
        parts["multi_objective_reasoning"] = prose.multi_objective_reasoning(text, applies.criteria)
    return parts
