"""The body of a chat completion, in the forms that servers and batch APIs send."""

import json
from collections.abc import Mapping

from gridplan._grading.responses import ModelTurn, read_turn
from gridplan._grading.tokens import read_usage

_REPLY_FIELDS = {"content", "output", "message", "done_reason", "stop_reason", "promptFeedback"}


class ServerError(Exception):
    """The server gave no reply. The message quotes the server."""

    def __init__(self, message: str, status: int | None = None, permanent: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.permanent = permanent
        """Whether the same request would fail again."""
        self.retry_after: float | None = None
        """Seconds to wait before a retry, in place of the usual backoff."""


def server_error(error: object, status: int | None = None) -> ServerError:
    """From the `error` of a body, whose code may be an HTTP status."""
    fields = error if isinstance(error, Mapping) else {"message": error}
    if isinstance(inner := fields.get("error"), Mapping):
        fields = inner
    code, words = fields.get("code"), fields.get("message") or fields.get("error")
    if status is None and type(code) is int and 400 <= code < 600:
        status = code
    text = words if isinstance(words, str) else json.dumps(error, ensure_ascii=False)
    return ServerError(f"{text} ({code})" if code and isinstance(code, str) else text, status)


def check_finish(turn: ModelTurn) -> ModelTurn:
    """Raises `ServerError` if the finish reason names an error, so that the call is retried."""
    if turn.finish == "error":
        raise ServerError(f"the server ended the reply with {turn.finish_reason}")
    return turn


def read_completion(body: object) -> list[ModelTurn]:
    """A turn for each choice. Raises `ServerError` if the body holds an error, or no reply."""
    if not isinstance(body, Mapping):
        raise ServerError("the server's answer is not a chat completion", permanent=True)
    if body.get("error") or body.get("object") == "error":
        status = body.get("status")
        raise server_error(body.get("error") or body, status if type(status) is int else None)
    choices = body.get("choices") or body.get("candidates")
    if not (isinstance(choices, list) and all(isinstance(each, Mapping) for each in choices)):
        if not body.keys() & _REPLY_FIELDS or isinstance(body.get("message"), str):
            raise ServerError(f"the server's answer holds no reply: {json.dumps(body)[:200]}")
        choices = [body]
    for choice in choices:
        if choice.get("error"):
            raise server_error(choice["error"])
    turns = list(map(read_turn, choices))
    # Several choices share one usage, which then says nothing of any of them.
    if len(turns) == 1:
        turns[0].tokens = read_usage(body.get("usage") or body.get("usageMetadata") or body)
    return turns
