"""The body of a chat completion, as servers and batch APIs really send it."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from gridplan._grading import NOT_RECORDED, said_in

_TOKEN_LIMITS = ("length", "max_tokens", "model_length", "max_output_tokens")
_WITHHELD = (
    "content_filter",
    "refusal",
    "safety",
    "prohibited_content",
    "recitation",
    "blocklist",
    "spii",
)
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class Tokens(NamedTuple):
    """Each is `None` if the server did not say."""

    prompt: int | None = None
    completion: int | None = None
    reasoning: int | None = None
    """A part of `completion`."""


UNCOUNTED = Tokens()


class Completion(NamedTuple):
    text: str
    reasoning: str = ""
    """The thinking, if the server sent it apart from the text."""
    truncated: bool = False
    tokens: Tokens = UNCOUNTED
    earlier: tuple[dict[str, Any], ...] = ()
    """The model's messages before this one, where a whole chat was saved."""

    def message(self) -> dict[str, Any]:
        apart = {"reasoning_content": self.reasoning} if self.reasoning else {}
        return {"role": "assistant", "content": self.text, **apart}


class ServerFault(Exception):
    """The server gave no reply to grade. The message has its own words."""

    def __init__(self, message: str, status: int | None = None, *, lasting: bool = False) -> None:
        super().__init__(message)
        self.status, self.lasting = status, lasting
        """`lasting` marks a fault that the same request would meet again."""


def fault_in(error: object) -> ServerFault:
    """From the `error` of a body, whose code may be an HTTP status."""
    fields = error if isinstance(error, Mapping) else {"message": error}
    if isinstance(inner := fields.get("error"), Mapping):
        fields = inner
    code, words = fields.get("code"), fields.get("message") or fields.get("error")
    status = code if type(code) is int and 400 <= code < 600 else None
    text = words if isinstance(words, str) else json.dumps(error, ensure_ascii=False)
    return ServerFault(f"{text} ({code})" if code and isinstance(code, str) else text, status)


def choices_of(body: object) -> list[Any]:
    """The body itself stands in where an API has no choices. Raises `ServerFault` for an error."""
    if not isinstance(body, Mapping):
        raise ServerFault("the server's answer is not a chat completion", lasting=True)
    if body.get("error") or body.get("object") == "error":
        raise fault_in(body.get("error") or body)
    choices = body.get("choices") or body.get("candidates")
    if isinstance(choices, list) and all(isinstance(each, Mapping) for each in choices):
        return choices
    if body.keys() & {"content", "output", "done_reason"}:
        return [body]
    raise ServerFault(f"the server's answer holds no reply: {json.dumps(body)[:200]}")


def read_choice(choice: Mapping[str, Any], usage: object) -> Completion:
    """Raises `ServerFault` for a reply that was withheld or broken off."""
    if choice.get("error"):
        raise fault_in(choice["error"])
    message = choice["message"] if isinstance(choice.get("message"), Mapping) else choice
    names = "finish_reason", "stop_reason", "finishReason", "done_reason"
    stated = next((choice[name] for name in names if choice.get(name)), None)
    reason = str(stated or _fields(choice.get("incomplete_details")).get("reason")).lower()
    if reason in (*_WITHHELD, *_BROKEN_OFF):
        raise ServerFault(f"the server ended the reply with {reason}", lasting=reason in _WITHHELD)
    text, reasoned = said_in(message)
    if not text and (refusal := _refusal_in(message)):
        raise ServerFault(f"the model refused: {refusal}", lasting=True)
    reasoning = reasoning_in(message) or (NOT_RECORDED if reasoned else "")
    return Completion(text, reasoning, reason in _TOKEN_LIMITS, read_usage(usage))


def _refusal_in(message: object) -> object:
    """In the message, or in one of its parts."""
    fields = _fields(message)
    parts = fields.get("content") or fields.get("output")
    inner = map(_refusal_in, parts if isinstance(parts, list) else ())
    return fields.get("refusal") or next(filter(None, inner), None)


def reasoning_in(message: Mapping[str, Any]) -> str:
    found = message.get("reasoning_content") or message.get("reasoning")
    return found if isinstance(found, str) else ""


def read_usage(usage: object) -> Tokens:
    fields = _fields(usage)
    details = _fields(
        fields.get("completion_tokens_details") or fields.get("output_tokens_details")
    )
    prompt = _count(fields, "prompt_tokens", "input_tokens", "promptTokenCount")
    completion = _count(fields, "completion_tokens", "output_tokens")
    total = _count(fields, "total_tokens", "totalTokenCount")
    if completion is None and prompt is not None and total is not None and total >= prompt:
        completion = total - prompt
    return Tokens(prompt, completion, _count({**fields, **details}, "reasoning_tokens"))


def _fields(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _count(fields: Mapping[str, Any], *names: str) -> int | None:
    counts = (fields.get(name) for name in names)
    return next((each for each in counts if type(each) is int and 0 <= each < 2**40), None)
