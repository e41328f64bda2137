"""The one rule for a rollout's outcome.

A model never gains by failing to answer, and never loses by a transient server error.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gridplan_schema._validation import brief
from .finishes import finish_family, rejection_family
from .grading import Row, grade, has_turns, replay_calls, tools_of
from .responses import ModelTurn, read_turn
from .rules import Grade
from .tokens import stopped_growing, was_cut
from .tools import ToolSession

GRADED_OUTCOMES = ("solved", "wrong_plan", "format_failure", "truncated", "refused", "overflow")
UNGRADED_OUTCOMES = ("timeout", "provider_error", "other_error")

MAX_NAMED_TOOLS = 3
_DETAILS = {
    "truncated": "the reply hit the token limit",
    "refused": "the model refused, or a content filter stopped it",
    "overflow": "the prompt does not fit the model",
}
# verifiers turns a finish reason that OpenAI does not have into an error, which quotes it.
_QUOTED_FINISH = re.compile(r"finish_reason\b.{0,200}?input_value='([^']+)'", re.DOTALL)


class Failure(NamedTuple):
    """Why a rollout ended without an answer."""

    outcome: str
    message: str = ""
    """The cause, in the server's own words if it gave any."""


class Result(NamedTuple):
    outcome: str
    grade: Grade | None
    """`None` for a rollout that stays out of the mean."""
    message: str = ""
    """As in `Failure`."""


def outcome_of(
    row: Row, turns: Sequence[ModelTurn], failure: Failure | None = None, *, thinking: bool = False
) -> Result:
    """`turns` are the model's messages, and `failure` is what came in place of the next one."""
    failure = failure or early_end(row, turns)
    if not failure and turns and turns[-1].calls_tools:
        failure = Failure("format_failure", "the model was still calling tools at the end")
    if failure and failure.outcome not in GRADED_OUTCOMES:
        return Result(failure.outcome, None, failure.message)
    counted = turns if has_turns(row["kind"]) else turns[-1:]
    result = grade(row, counted, thinking=thinking)
    if failure is None:
        if result.success:
            return Result("solved", result)
        # An episode goes on after a turn that was cut off, and may still be won.
        if not any(turn.finish == "truncated" for turn in counted):
            unreadable = result.verdict in ("malformed", "no_answer")
            return Result("format_failure" if unreadable else "wrong_plan", result)
        failure = Failure("truncated")
    elif result.quality or not has_turns(row["kind"]):
        # The turn that failed earns nothing.
        result = grade(row, counted[:-1], thinking=thinking)
        if result.success:
            # TRL lets a model go on calling tools after it has won.
            return Result("solved", result)
    result = replace(result, detail=_DETAILS.get(failure.outcome, failure.message))
    if failure.outcome == "overflow":
        result = replace(result, verdict="overflow")
    return Result(failure.outcome, result, failure.message)


def early_end(
    row: Row, turns: Sequence[ModelTurn], session: ToolSession | None = None
) -> Failure | None:
    """The failure, if the latest turn ends the rollout whatever its text says.

    `session` has answered the calls of the earlier turns. Without it, they are replayed.
    """
    if not turns:
        return None
    last = turns[-1]
    if last.finish == "error":
        return Failure("provider_error", f"the server ended the reply with {last.finish_reason}")
    if last.finish == "refused":
        return Failure(
            "refused", last.text if last.finish_reason == "refusal" else last.finish_reason
        )
    if last.finish == "tool_call" and not tools_of(row):
        names = ", ".join(brief(call["name"]) for call in last.tool_calls[:MAX_NAMED_TOOLS])
        return Failure("format_failure", f"the model called a tool that is not offered: {names}")
    if _prompt_was_cut(row, turns, session):
        count = last.tokens.prompt
        return Failure("overflow", f"the server silently cut the prompt to {count:,} tokens")
    return None


def failure_of(status: int | None, message: str) -> Failure:
    """The failure that a server's error stands for."""
    quoted = _QUOTED_FINISH.search(message)
    family = finish_family(quoted[1]) if quoted else rejection_family(status, message)
    outcome = family if family in GRADED_OUTCOMES else "provider_error"
    return Failure(outcome, message)


def _prompt_was_cut(row: Row, turns: Sequence[ModelTurn], session: ToolSession | None) -> bool:
    latest = turns[-1].tokens.prompt
    if latest is None:
        return False
    calls = session.calls if session else replay_calls(row, turns[:-1])
    if len(turns) > 1 and calls is None:
        # A gateway may count one turn with another tokenizer, so it takes two to show.
        return stopped_growing(turns[0].tokens.prompt, turns[-3:][0].tokens.prompt, latest)
    prompt: Any = row.get("prompt")
    last = prompt[-1].get("content") if isinstance(prompt, list) and prompt else prompt
    # Between calls a server may drop earlier reasoning, so a count that shrinks proves nothing.
    results = "".join(call.result for call in calls or ())
    return was_cut(read_turn(last).text + results, latest)
