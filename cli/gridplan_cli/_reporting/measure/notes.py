"""What a reader must know about a run's figures."""

from collections.abc import Iterator, Mapping
from typing import Any

from gridplan_cli._reporting.measure.tally import Tally
from gridplan_cli._reporting.wording import counted


def notes_on(report: Mapping[str, Any], tally: Tally) -> Iterator[str]:
    if report["pending"]:
        done, planned = report["rollouts"], report["rollouts"] + report["pending"]
        yield f"The run is unfinished, with {done:,} of {planned:,} rollouts."
    if report["errors"]:
        yield f"{counted(report['errors'], 'rollout')} gave no reply, and can be run again."
    yield from _failures(report, tally)
    if tally.unknown_finishes:
        reasons = ", ".join(map(repr, sorted(tally.unknown_finishes)))
        yield (
            f"The server ended {counted(tally.unknown_finishes.total(), 'reply')} for a reason "
            f"that gridplan does not know ({reasons}); each is graded as it stands."
        )
    if tally.thinking and not tally.closed_thinking:
        yield "No reply closes its thinking, so none has an answer. Is --thinking right here?"
    if len(report["data"]) > 1:
        yield f"The overall figures pool {len(report['data'])} splits."
    if tally.repeated:
        yield f"Left out {counted(tally.repeated, 'repeated record')}: a rollout counts once."
    if tally.regraded:
        yield (
            f"The run's own record of success differs on {counted(tally.regraded, 'reply')}; "
            "this report grades each reply afresh."
        )


def _failures(report: Mapping[str, Any], tally: Tally) -> Iterator[str]:
    outcomes = report["outcomes"]
    causes = {each["outcome"]: each["message"] for each in report["failure_messages"]}

    def commonest(outcome: str) -> str:
        return f" The most common cause: {causes[outcome]}" if outcome in causes else ""

    if count := outcomes["truncated"]:
        yield f"{counted(count, 'failed reply')} hit the token limit; a higher one may help."
    if count := outcomes["refused"]:
        yield f"{counted(count, 'rollout')} failed by a refusal or a filter.{commonest('refused')}"
    if count := outcomes["overflow"]:
        yield f"{counted(count, 'rollout')} failed by not fitting the model.{commonest('overflow')}"
    if count := sum(n for (name, _), n in tally.failures.items() if name == "format_failure"):
        yield f"{counted(count, 'format failure')} gave no answer.{commonest('format_failure')}"
