"""The records that batch APIs return: OpenAI's and vLLM's, Anthropic's and Gemini's."""

import re
from collections.abc import Mapping
from typing import Any

from gridplan_cli._reporting.read.completions import (
    Completion,
    ServerFault,
    choices_of,
    read_choice,
)
from gridplan_cli._reporting.read.rollouts import Failure

# A batch needs a distinct id for each request, so users number a task's rollouts.
_NUMBERED = re.compile(r"(.*-v\d+-[0-9a-f]{16})[\W_].*", re.IGNORECASE | re.DOTALL)
_BODY_FIELDS = ("choices", "candidates", "stop_reason", "done_reason", "usage")


def is_response(value: object) -> bool:
    return isinstance(value, Mapping) and any(name in value for name in _BODY_FIELDS)


def batch_fields(record: Mapping[str, Any]) -> dict[str, Any] | None:
    """A batch's record as an `id` and a `reply`, which is a response's body. Else `None`."""
    name = record.get("custom_id", record.get("key"))
    result, response = record.get("result"), record.get("response")
    if not isinstance(name, str):
        return None
    if isinstance(result, Mapping) and "type" in result:
        body = result.get("message") or {"error": result.get("error") or result["type"]}
    elif error := record.get("error"):
        body = {"error": error}
    elif isinstance(response, Mapping) and ("body" in response or is_response(response)):
        body = response.get("body", response)
    else:
        return None
    body = body if isinstance(body, Mapping) else {"error": "the response has no body"}
    numbered = _NUMBERED.fullmatch(name)
    return {"id": numbered[1] if numbered else name, "reply": {"usage": None, **body}}


def replies_in(body: Mapping[str, Any]) -> list[Completion | Failure]:
    """Several choices share one usage, which then says nothing of any of them."""
    try:
        choices = choices_of(body)
    except ServerFault as fault:
        return [Failure("provider_error", str(fault))]
    usage, replies = body.get("usage") or body.get("usageMetadata"), list[Completion | Failure]()
    for choice in choices:
        try:
            replies.append(read_choice(choice, usage if len(choices) == 1 else None))
        except ServerFault as fault:
            replies.append(Failure("provider_error", str(fault)))
    return replies
