"""Writing and reading the fields of a rollout's trace, and keeping the API key out of it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gridplan._data.views import TEXT
from gridplan._grading.grading import GRADED_COLUMNS
from gridplan._grading.outcomes import GRADED_OUTCOMES, Failure, failure_of
from gridplan._grading.responses import ModelTurn, read_turn
from gridplan._grading.rules import Grade
from gridplan._grading.tokens import read_usage

CARRIED_COLUMNS = ("id", *GRADED_COLUMNS)
OVERFLOW_STOP = "context_length"
"""The stop condition in the trace of a prompt that does not fit the model."""
_PROVIDER_ERRORS = ("Provider", "Model")
_QUOTED_STATUS = re.compile(r"(?:Error code:|upstream|HTTP) (\d{3})\b")

# Anything shorter is a placeholder for a server that takes any key, and may be an ordinary word.
MIN_KEY_LENGTH = 8


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[the API key]") if len(key) >= MIN_KEY_LENGTH else text


def task_columns(row: dict[str, Any]) -> dict[str, Any]:
    """What a trace keeps of a row: enough to grade and to draw it without the dataset."""
    kept = {name: row[name] for name in (*GRADED_COLUMNS, "tier", "difficulty")}
    return {"task_id": row["id"], **kept}


def view_record(view: str) -> dict[str, str]:
    return {} if view == TEXT else {"view": view}


def metrics_of(result: Grade) -> dict[str, float]:
    return {"success": float(result.success), "quality": result.quality, **result.metrics}


def info_of(outcome: str, result: Grade, thinking: bool) -> dict[str, Any]:
    """A report grades each reply again, and must know how it was read."""
    info: dict[str, Any] = {"outcome": outcome, "verdict": result.verdict, "detail": result.detail}
    return info | {"thinking": True} if thinking else info


def stop_condition_of(failure: Failure) -> str:
    return OVERFLOW_STOP if failure.outcome == "overflow" else failure.outcome


def stored_turns(messages: Iterable[object], calls: Iterable[Mapping[str, Any]]) -> list[ModelTurn]:
    """From a trace's sampled messages and its model calls."""
    turns = list(map(read_turn, messages))
    answered = [call for call in calls if not call.get("error")]
    for turn, call in zip(reversed(turns), reversed(answered), strict=False):
        turn.finish_reason = call.get("server_finish_reason") or call.get("finish_reason") or ""
        turn.tokens = read_usage(call.get("usage") or call.get("partial_usage"))
    return turns


def stored_failure(stop_condition: str | None, info: Mapping[str, Any]) -> Failure | None:
    """The failure that ended a trace early, if it counts against the model."""
    if (failure := info.get("failure")) and failure["outcome"] in GRADED_OUTCOMES:
        return Failure(failure["outcome"], str(failure["message"]))
    return Failure("overflow") if stop_condition == OVERFLOW_STOP else None


def error_failure(name: str, message: str, status: int | None = None) -> Failure:
    """The failure for an error that verifiers raised or saved. `name` is its class's name."""
    words = f"{name}: {message}"
    # verifiers 0.3 records an agent's timeout as the harness's error.
    if name == "TimeoutError" or message.startswith("agent timeout"):
        return Failure("timeout", words)
    if "OverlongPrompt" in name:
        return Failure("overflow", words)
    # The classic API raises where the model's reply is empty.
    if "EmptyModelResponse" in name and re.search("no (content|output)|but no", message):
        return Failure("format_failure", "the reply is empty")
    if any(word in name for word in _PROVIDER_ERRORS):
        quoted = _QUOTED_STATUS.search(message)
        return failure_of(status or (int(quoted[1]) if quoted else None), words)
    return Failure("other_error", words)
