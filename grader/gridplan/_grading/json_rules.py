"""The rules of a kind whose answer is a JSON object, made from the function that replays one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gridplan._errors import TaskError
from .answers import Malformed, read_object
from .reply import Reply
from .rules import Grade, Illegal, P, Rules, Task, Verdict

# Covers the rounding of a stored optimum and the order in which floats were added.
TOLERANCE = 1e-6
BEST_FAILURE = 0.999


@dataclass(frozen=True)
class Judgement:
    """What a replay finds. The verdict `solved` is a success, and has the quality 1."""

    verdict: Verdict
    detail: str
    quality: float = 0.0
    failed_step: int = field(default=0, kw_only=True)
    """The move that broke a rule, counted from 1; 0 when none did."""


Replay = Callable[[Task[P], Mapping[str, Any]], Judgement]
"""Judges the answer's JSON object. It may raise `Malformed` or `Illegal`."""
Metrics = Callable[[Task[P], Reply, Judgement, float], dict[str, float]]
"""A kind's own metrics, from a reply, its judgement and its quality."""


def judge_total(task: Task[Any], achieved: float, *, maximise: bool = False) -> Judgement:
    """Judges a legal, complete plan by what it costs, or with `maximise` by what it earns."""
    optimum = task.optimum
    loss = optimum - achieved if maximise else achieved - optimum
    slack = TOLERANCE + 1e-12 * abs(optimum)
    if loss < -slack:
        raise TaskError(f"optimum is {optimum}, but a legal plan achieves {achieved}")
    total = f"the plan {'earns' if maximise else 'costs'} {achieved:.10g}"
    if loss <= slack:
        return Judgement("solved", f"{total}, the optimum", 1.0)
    low, high = sorted((achieved, optimum))
    quality = low / high if low > 0 else 0.0
    return Judgement("suboptimal", f"{total}; the optimum is {optimum:.10g}", quality)


def json_rules(
    parse: Callable[[Any], P], replay: Replay[P], metrics: Metrics[P] | None = None
) -> Rules[P]:
    """Reads the JSON as models really write it, and turns the replay's judgement into a grade."""

    def run(task: Task[P], submission: str) -> Judgement:
        if not submission.strip():
            return Judgement("no_answer", "the reply holds no answer")
        try:
            return replay(task, read_object(submission))
        except Malformed as error:
            return Judgement("malformed", str(error))
        except Illegal as error:
            return Judgement("illegal", str(error), failed_step=error.step)

    def check(task: Task[P]) -> None:
        # A wrong optimum would otherwise score every right reply 0 without a word.
        found = run(task, task.answer)
        if found.verdict != "solved":
            raise TaskError(f"answer does not achieve optimum on this spec: {found.detail}")

    def judge(task: Task[P], reply: Reply) -> Grade:
        found = run(task, reply.submission)
        success = found.verdict == "solved"
        quality = 1.0 if success else min(float(found.quality), BEST_FAILURE)
        own = metrics(task, reply, found, quality) if metrics else {}
        own["failed_step"] = float(found.failed_step)
        return Grade(success, quality, found.verdict, found.detail, own)

    return Rules(parse, judge, check)
