"""One request to a chat server, through the `openai` SDK."""

import asyncio
import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any
from urllib.parse import parse_qsl

import openai

from gridplan import GridplanError
from gridplan._grading import said_in
from gridplan_cli._evaluation.endpoint import REFUSED, UNPAID, Endpoint
from gridplan_cli._reporting.read import (
    Completion,
    ServerFault,
    choices_of,
    fault_in,
    read_choice,
    reasoning_in,
)

CHECK_SECONDS, CONNECT_SECONDS = 5.0, 30.0
MAX_REPLY_CHARACTERS = 2**24

USAGE_SECONDS = 5.0
"""How long a stream may go on after its reply has finished."""


class Pulse:
    """How far a streamed request has come."""

    def __init__(self) -> None:
        self.response: Any = None
        self.characters = 0

    def reading(self) -> tuple[int, int] | None:
        """It changes with each sign of life. Once text has come, keep-alives no longer count."""
        if self.response is None:
            return None
        return self.characters, 0 if self.characters else self.response.num_bytes_downloaded


class EmptyStream(ServerFault):
    """A stream with no event that the SDK can read."""


class Refusal(ServerFault):
    """An HTTP status other than success."""

    retry_after: float | None = None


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
                # Azure's deployments, which alone take a version, read the key from this header.
                default_headers={"api-key": endpoint.key} if "api-version=" in query else None,
                timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
                max_retries=0,
                http_client=openai.DefaultAsyncHttpxClient(limits=limits),
            )
        except (ImportError, ValueError) as error:
            raise GridplanError(f"the environment's proxy cannot be used: {error}") from None

    async def aclose(self) -> None:
        await self._sdk.close()

    async def check(self) -> None:
        """Raises if the server is out of reach or refuses the key. Other faults show in the run."""
        endpoint, sdk = self._endpoint, self._sdk.with_options(timeout=CHECK_SECONDS)
        hello = {"model": endpoint.model, "messages": [{"role": "user", "content": "Hi"}]}
        try:
            try:
                await sdk.get("/models", cast_to=bytes)
            except (openai.AuthenticationError, openai.PermissionDeniedError):
                # A key may be good for chat and yet barred from the list of models.
                await sdk.post("/chat/completions", body=hello | {"max_tokens": 1}, cast_to=bytes)
        except openai.APIStatusError as error:
            if error.status_code in REFUSED:
                said = endpoint.quote(str(_refusal(error)))
                raise GridplanError(f"{endpoint.advice(error.status_code)} ({said})") from None
        except openai.APIConnectionError as error:
            # A server that is merely busy, or drops this call, has still been reached.
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                cause = endpoint.quote(str(error.__cause__)) or "timed out"
                raise GridplanError(
                    f"cannot reach {endpoint.url} ({cause}); "
                    "start the server, or correct --base-url"
                ) from None

    async def complete(self, body: Mapping[str, Any], pulse: Pulse) -> Completion:
        """Raises `ServerFault`. The SDK's types are passed over, since few servers keep to them."""
        try:
            stream = await self._sdk.post(
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            async with stream:
                kind = stream.response.headers.get("content-type", "")
                if "event-stream" in kind or (body.get("stream") and not _is_whole(kind)):
                    return await _joined(stream, pulse)
                answer = _json(await stream.response.aread())
            return read_choice(choices_of(answer)[0], answer.get("usage"))
        except ServerFault:
            raise
        except openai.APIStatusError as error:
            raise _refusal(error) from None
        except openai.APIConnectionError as error:
            raise ServerFault(f"the connection failed: {error.__cause__!r}") from None
        except openai.APIError as error:
            raise fault_in(error.body or error.message) from None
        except Exception as error:
            # In mid-stream the SDK passes on the errors of whichever HTTP library it uses.
            raise ServerFault(f"the stream broke: {error!r}") from None


def _is_whole(content_type: str) -> bool:
    return "application/json" in content_type or "html" in content_type


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        raise ServerFault(f"the server's answer is not JSON: {content[:200]!r}") from None


async def _joined(stream: openai.AsyncStream[Any], pulse: Pulse) -> Completion:
    parts: dict[str, list[str]] = {"content": [], "reasoning_content": [], "refusal": []}
    usage, reason, event, pulse.response = dict[str, Any](), None, None, stream.response
    try:
        async with asyncio.timeout(None) as clock:
            async for event in stream:
                usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                if (ending := _take(event, parts, pulse)) and not reason:
                    reason = ending
                    clock.reschedule(asyncio.get_running_loop().time() + USAGE_SECONDS)
    except Exception as error:
        # Once the reply is whole, a broken connection loses only the count of its tokens.
        if reason is None or isinstance(error, ServerFault):
            raise
    if reason is None:
        raise (ServerFault if event else EmptyStream)("the stream ended before the reply did")
    message = {name: "".join(each) for name, each in parts.items()}
    return read_choice({"message": message, "finish_reason": reason}, usage)


def _take(event: Mapping[str, Any], parts: Mapping[str, list[str]], pulse: Pulse) -> object:
    """Adds an event's text to the parts, and gives its reason for finishing, if any."""
    choice = (event.get("choices") or [{}])[0]
    if event.get("object") == "error" or choice.get("error"):
        raise fault_in(choice.get("error") or event)
    delta = choice.get("delta") or choice.get("message") or {}
    text, reasoned = said_in(delta)
    thought = reasoning_in(delta) or ("." if reasoned else "")
    for kept, part in zip(parts.values(), (text, thought, delta.get("refusal")), strict=True):
        if part:
            kept.append(part)
            pulse.characters += len(part)
    if pulse.characters > MAX_REPLY_CHARACTERS:
        limit = f"{MAX_REPLY_CHARACTERS:,} characters"
        raise ServerFault(f"the reply passed {limit}; set --max-tokens", lasting=True)
    return choice.get("finish_reason")


def _refusal(error: openai.APIStatusError) -> Refusal:
    said = str(fault_in(error.body or error.response.text or "no reason given"))
    # OpenAI reports an empty account with the status of a rate limit.
    status = UNPAID if "insufficient_quota" in said else error.status_code
    refusal = Refusal(f"HTTP {error.status_code}: {said}", status)
    refusal.retry_after = _seconds_to_wait(error.response.headers)
    return refusal


def _seconds_to_wait(headers: Mapping[str, str]) -> float | None:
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
