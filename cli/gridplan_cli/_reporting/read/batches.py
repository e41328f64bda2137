"""The records that batch APIs return: OpenAI's and vLLM's, Anthropic's and Gemini's."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

# A batch needs a distinct id for each request, so users number a task's rollouts.
_NUMBERED = re.compile(r"(.*-v\d+-[0-9a-f]{16})[\W_].*", re.IGNORECASE | re.DOTALL)
_BODY_FIELDS = {"choices", "candidates", "stop_reason", "done_reason", "usage", "promptFeedback"}


class BatchRecord(NamedTuple):
    request: str
    """The user's own name for the request."""
    body: Mapping[str, Any]
    """A response, or an object with an `error`."""

    @property
    def task_id(self) -> str:
        numbered = _NUMBERED.fullmatch(self.request)
        return numbered[1] if numbered else self.request


def is_response(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    return bool(value.keys() & _BODY_FIELDS or value.get("error")) or "output" in value


def response_model(value: object) -> object:
    if isinstance(value, Mapping) and is_response(value):
        return value.get("model") or value.get("modelVersion")
    return None


def batch_record(record: Mapping[str, Any]) -> BatchRecord | None:
    """`None` for a record that no batch API wrote."""
    request = record.get("custom_id", record.get("key"))
    result, response = record.get("result"), record.get("response")
    if not isinstance(request, str):
        return None
    body: object
    if isinstance(result, Mapping) and "type" in result:
        body = result.get("message") or {"error": result.get("error") or result["type"]}
    elif isinstance(response, Mapping) and response.keys() & {"body", "status_code"}:
        body = response.get("body") or {"error": record.get("error") or response.get("error")}
        if isinstance(body, Mapping) and (body.get("error") or not is_response(body)):
            body = {"error": body.get("error") or body, "status": response.get("status_code")}
    elif is_response(response):
        body = response
    elif error := record.get("error") or (None if response else record.get("status")):
        body = {"error": error}
    elif "key" in record and "response" in record and not isinstance(response, str):
        body = {"error": "the response holds no reply"}
    else:
        return None
    return BatchRecord(request, body if isinstance(body, Mapping) else {"error": str(body)})
