"""The rollouts that one record of a file of replies holds."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from gridplan._grading import responses
from gridplan._grading.games import submissions_in
from gridplan._grading.outcomes import GRADED_OUTCOMES, UNGRADED_OUTCOMES, Failure, failure_of
from gridplan._grading.reply import read_reply
from gridplan._grading.responses import ModelTurn, ServerError
from gridplan._grading.tokens import Tokens, total_tokens
from .replies import ReplyRecord, is_response
from .rollouts import PENDING

_MESSAGE_FIELDS = {"role", "message", "messages", "content", "parts", "text", "type"}
_MESSAGE_FIELDS |= {"reasoning_content", "tool_calls"}


class ParsedRollout(NamedTuple):
    turns: list[ModelTurn]
    failure: Failure | None = None
    tokens: Tokens | None = None
    """Of all the turns, where they are not known for each."""


def attempts_in(reply: ReplyRecord, episodic: bool, thinking: bool) -> list[ParsedRollout]:
    """`episodic` says whether the task has several turns."""
    if reply.recorded:
        return [_recorded_attempt(reply.value or "", reply.recorded, episodic)]
    if reply.request is None:
        attempts = _attempts(reply.value, episodic, thinking)
    else:
        attempts = _completions(reply.value)
    for attempt in attempts:
        for last in attempt.turns[-1:]:
            last.finish_reason = last.finish_reason or reply.finish_reason
    return list(map(_with_total_tokens, attempts))


def _with_total_tokens(attempt: ParsedRollout) -> ParsedRollout:
    """A file does not say in which view its prompts were sent, so their counts prove no cut."""
    tokens = total_tokens([turn.tokens for turn in attempt.turns])
    turns = [replace(turn, tokens=Tokens()) for turn in attempt.turns]
    return ParsedRollout(turns, attempt.failure, tokens)


def recorded_number(fields: Mapping[str, Any], name: str) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if abs(number := float(fields.get(name))) < 2**40:  # type: ignore[arg-type]
            return number
    return None


def _attempts(value: Any, episodic: bool, thinking: bool) -> list[ParsedRollout]:
    if value is None or value == []:
        return [ParsedRollout([], Failure("other_error", "the reply is null"))]
    if isinstance(value, str):
        return [ParsedRollout(_script_turns(value, thinking) if episodic else [ModelTurn(value)])]
    if is_response(value):
        return _completions(value)
    items = value if isinstance(value, list) else [value]
    if all(isinstance(item, dict) and item.keys() & _MESSAGE_FIELDS for item in items):
        turns = responses.read_turns(value)
        if not episodic:
            turns = [*(it for it in turns[:-1] if it.calls_tools), responses.read_turn(value)]
        return [ParsedRollout(turns)]
    if isinstance(value, list):
        turn_like = [isinstance(item, str) or is_response(item) for item in items]
        if episodic and all(turn_like):
            return [_episode(value)]
        if any(turn_like) or all(map(_is_rollout, items)):
            return [each for item in items for each in _attempts(item, episodic, thinking)]
    # Tags in one of the object's strings are no answer.
    text = json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")
    return [ParsedRollout([ModelTurn(text)])]


def _episode(replies: list[Any]) -> ParsedRollout:
    turns: list[ModelTurn] = []
    for reply in replies:
        step = _attempts(reply, episodic=False, thinking=False)[0]
        if step.failure:
            return ParsedRollout(turns, step.failure)
        turns += step.turns
    return ParsedRollout(turns)


def _is_rollout(item: object) -> bool:
    """Whether an item of a list is a rollout of its own, and no part of an answer's JSON."""
    return item is None or (
        isinstance(item, list) and all(isinstance(it, str | dict) for it in item)
    )


def _script_turns(text: str, thinking: bool) -> list[ModelTurn]:
    """One text for an episode holds its script. The thinking has been dropped from each turn."""
    if "<" in text and (replies := submissions_in(text)) != [text]:
        return list(map(ModelTurn, replies))  # A list of whole replies, as a table's cell holds it.
    script = submissions_in(read_reply(text, thinking).submission)
    return [ModelTurn(each, responses.NOT_RECORDED) for each in script]


def _completions(body: object) -> list[ParsedRollout]:
    try:
        return [ParsedRollout([turn]) for turn in responses.read_completion(body)]
    except ServerError as error:
        return [ParsedRollout([], failure_of(error.status, str(error)))]


def _recorded_attempt(text: object, fields: Mapping[str, Any], episodic: bool) -> ParsedRollout:
    """A reply's text does not show how its rollout ended, so the row's own record is taken."""
    turns = _script_turns(str(text), False) if episodic else [ModelTurn(str(text))]
    counts = (recorded_number(fields, f"{name}_tokens") for name in Tokens._fields)
    tokens = Tokens(*(None if count is None else int(count) for count in counts))
    outcome = str(fields["outcome"])
    ended = outcome in ("truncated", "refused", "overflow", PENDING, *UNGRADED_OUTCOMES)
    cause = str(fields["detail" if outcome in UNGRADED_OUTCOMES else "ended_by"] or "")
    failure = Failure(outcome, cause) if ended or (cause and outcome in GRADED_OUTCOMES) else None
    return ParsedRollout(turns, failure, tokens)
