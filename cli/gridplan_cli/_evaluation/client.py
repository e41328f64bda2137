"""One request to a chat server through the `openai` SDK, and its reply, whole or streamed."""

import asyncio
import json
import math
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any
from urllib.parse import parse_qsl

import openai

from gridplan import GridplanError
from gridplan._grading import responses
from gridplan._grading.responses import ModelTurn, ServerError
from gridplan._grading.tokens import read_usage
from gridplan._grading.tools import read_arguments
from .endpoint import AUTH_ERRORS, PAYMENT_REQUIRED, Endpoint

MAX_REPLY_CHARACTERS = 2**24
USAGE_SECONDS = 5.0
"""How long a stream may go on after its reply has finished."""


class EventStream(openai.AsyncStream[object]):
    """The SDK's own stream fails on an event with no data, and hides how the stream ended."""

    sent_done = False

    async def _iter_events(self) -> AsyncIterator[Any]:
        async for event in super()._iter_events():
            self.sent_done = event.data.startswith("[DONE]")
            if event.data.strip():
                yield event


class UnfinishedStream(ServerError):
    """It gave no finish reason, so its reply may be half of one."""

    def __init__(self, sent_done: bool) -> None:
        super().__init__("the stream ended before the reply did")
        self.sent_done = sent_done


class StreamProgress:
    """The part of a streamed reply that has arrived."""

    def __init__(self) -> None:
        self.response: Any = None
        self.characters = 0
        self.finish_reason = ""
        self.usage: dict[str, Any] = {}
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[dict[str, str]] = []
        self._latest_calls: dict[object, dict[str, str]] = {}
        """By the index that the server gave them."""
        self._refused = False

    def snapshot(self) -> tuple[int, int] | None:
        """Changes whenever data arrives. Keep-alives count only until the first text."""
        if self.response is None:
            return None
        return self.characters, 0 if self.characters else self.response.num_bytes_downloaded

    def add(self, event: Mapping[str, Any]) -> None:
        choice = (event.get("choices") or [{}])[0]
        if event.get("object") == "error" or choice.get("error"):
            raise responses.server_error(choice.get("error") or event)
        self.usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
        delta = choice.get("delta") or choice.get("message") or {}
        part = responses.read_turn(delta)
        if part.text and not choice.get("delta") and part.text.startswith("".join(self._text)):
            # Some servers end with the whole message again.
            self._text.clear()
            self._reasoning = [] if part.reasoning else self._reasoning
        if part.named_calls and not choice.get("delta") and part.named_calls[0] in self._calls:
            self._calls.clear()
            self._latest_calls.clear()
        self._text += filter(None, [part.text])
        self._reasoning += filter(None, [part.reasoning])
        self._refused |= part.finish == "refused"
        self.characters += len(part.text) + len(part.reasoning)
        indices = [call.get("index") for call in delta.get("tool_calls") or ()] or [0]
        for index, call in zip(indices, part.tool_calls, strict=False):
            self._add_call(index, call)
        self.finish_reason = self.finish_reason or str(choice.get("finish_reason") or "")

    def turn(self) -> ModelTurn:
        reason = "refusal" if self._refused else self.finish_reason
        calls, tokens = self._calls, read_usage(self.usage)
        return ModelTurn("".join(self._text), "".join(self._reasoning), reason, calls, tokens)

    def _add_call(self, index: object, part: dict[str, str]) -> None:
        call = self._latest_calls.get(index)
        if call is None or _begins_another(call, part):
            call = self._latest_calls[index] = dict.fromkeys(part, "")
            self._calls.append(call)
        call["id"] = call["id"] or part["id"]
        call["name"] = call["name"] or part["name"]
        call["arguments"] += part["arguments"]
        self.characters += len(part["arguments"]) + 1


def _begins_another(call: dict[str, str], part: dict[str, str]) -> bool:
    """Some servers give parallel calls one index, or none. Others repeat a name in every part."""
    if not (call["name"] and part["name"]):
        return False
    is_whole = call["arguments"] and read_arguments(call["arguments"]) is not None
    return part["id"] not in ("", call["id"]) or bool(is_whole and part["arguments"].strip())


async def read_stream(stream: EventStream, progress: StreamProgress, asked: bool) -> ModelTurn:
    """`asked` says whether the request asked for a stream, and so could be made without one."""
    progress.response = stream.response
    try:
        async with asyncio.timeout(None) as clock:
            async for event in stream:
                if isinstance(event, Mapping):
                    progress.add(event)
                if progress.characters > MAX_REPLY_CHARACTERS:
                    progress.finish_reason = "length"
                    break
                if progress.finish_reason and clock.when() is None:
                    clock.reschedule(asyncio.get_running_loop().time() + USAGE_SECONDS)
    except Exception as error:
        # Once the reply is whole, a broken connection loses only the count of its tokens.
        if not progress.finish_reason or isinstance(error, ServerError):
            raise
    # A proxy may say that a stream is done when it broke, but would not count its tokens.
    whole = stream.sent_done and progress.characters and (progress.usage or not asked)
    if not (progress.finish_reason or whole):
        raise UnfinishedStream(stream.sent_done)
    return progress.turn()


CHECK_SECONDS = 5.0
CONNECT_SECONDS = 30.0
KEY_HEADER = "api-key"
"""Azure's deployments, which alone take a version, read the key from this header."""


class Client:
    """The SDK's own retries are off: they cannot slow other requests down, or restart a stream."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        base, _, query = endpoint.url.partition("?")
        limits = type(openai.DEFAULT_CONNECTION_LIMITS)(max_connections=None)
        try:
            self._sdk = openai.AsyncOpenAI(
                base_url=base,
                api_key=endpoint.key or "EMPTY",
                default_query=dict(parse_qsl(query, keep_blank_values=True)),
                default_headers={KEY_HEADER: endpoint.key} if "api-version=" in query else None,
                timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
                max_retries=0,
                http_client=openai.DefaultAsyncHttpxClient(
                    limits=limits, event_hooks={"request": [self._drop_key_on_redirect]}
                ),
            )
        except (ImportError, ValueError) as error:
            raise GridplanError(f"the environment's proxy cannot be used: {error}") from None

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _drop_key_on_redirect(self, request: Any) -> None:
        """On a redirect to another origin, the HTTP library drops only `Authorization`."""
        home, url = self._sdk.base_url, request.url
        if (url.scheme, url.host, url.port) != (home.scheme, home.host, home.port):
            request.headers.pop(KEY_HEADER, None)

    async def check(self) -> None:
        """Raises if the server is out of reach or refuses the key. Other errors show in the run."""
        endpoint, sdk = self._endpoint, self._sdk.with_options(timeout=CHECK_SECONDS)
        hello = {"model": endpoint.model, "messages": [{"role": "user", "content": "Hi"}]}
        try:
            try:
                await sdk.get("/models", cast_to=bytes)
            except (openai.AuthenticationError, openai.PermissionDeniedError):
                # A key may be good for chat and yet barred from the list of models.
                await sdk.post("/chat/completions", body=hello | {"max_tokens": 1}, cast_to=bytes)
        except openai.APIStatusError as error:
            if (rejection := _rejection(error)).status in AUTH_ERRORS:
                raise GridplanError(endpoint.explain(rejection)) from None
        except openai.APIConnectionError as error:
            # A server that is merely busy, or drops this call, has still been reached.
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                cause = endpoint.quote(str(error.__cause__)) or "timed out"
                raise GridplanError(
                    f"cannot reach {endpoint.url} ({cause}); "
                    "start the server, or correct --base-url"
                ) from None

    async def complete(self, body: Mapping[str, Any], progress: StreamProgress) -> ModelTurn:
        """Raises `ServerError`. It bypasses the SDK's types, which few servers follow."""
        try:
            stream = await self._sdk.post(
                "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=EventStream
            )
            async with stream:
                kind = stream.response.headers.get("content-type", "")
                if "event-stream" in kind or (body.get("stream") and not _is_plain_body(kind)):
                    turn = await read_stream(stream, progress, bool(body.get("stream")))
                else:
                    turn = responses.read_completion(_json(await stream.response.aread()))[0]
        except Exception as caught:
            error = _server_error(caught)
            # Its message goes into the log and the traces.
            error.args = (self._endpoint.without_key(str(error)),)
            raise error from None
        turn.text = self._storable(turn.text)
        turn.reasoning = self._storable(turn.reasoning)
        turn.finish_reason = self._storable(turn.finish_reason)
        for call in turn.tool_calls:
            call.update({name: self._storable(text) for name, text in call.items()})
        return responses.check_finish(turn)

    def _storable(self, text: str) -> str:
        """Without the key, and with the halves of a surrogate pair joined or replaced."""
        if not text.isascii():
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return self._endpoint.without_key(text)


def _is_plain_body(content_type: str) -> bool:
    return "application/json" in content_type or "html" in content_type


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        raise ServerError(f"the server's answer is not JSON: {content[:200]!r}") from None


def _server_error(error: Exception) -> ServerError:
    if isinstance(error, ServerError):
        return error
    if isinstance(error, openai.APIStatusError):
        return _rejection(error)
    if isinstance(error, openai.APIConnectionError):
        return ServerError(f"the connection failed: {error.__cause__!r}")
    if isinstance(error, openai.APIError):
        return responses.server_error(error.body or error.message)
    # In mid-stream the SDK passes on the errors of whichever HTTP library it uses.
    return ServerError(f"the stream broke: {error!r}")


def _rejection(error: openai.APIStatusError) -> ServerError:
    words = str(responses.server_error(error.body or error.response.text or "no reason given"))
    status = error.status_code
    if "insufficient_quota" in words:  # OpenAI gives an empty account the status of a rate limit.
        status = PAYMENT_REQUIRED
    elif re.search("API.key.(not valid|invalid|expired)|valid API key", words):  # Gemini says 400.
        status = AUTH_ERRORS[0]
    rejection = ServerError(f"HTTP {error.status_code}: {words}", status)
    rejection.retry_after = _retry_after(error.response.headers)
    return rejection


def _retry_after(headers: Mapping[str, str]) -> float | None:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := read()):
                return max(seconds, 0)
    return None
