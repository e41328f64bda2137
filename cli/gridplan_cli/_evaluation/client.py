"""One request to a chat server, through the `openai` SDK."""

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

Listener = Callable[[bool], None]
"""Called for each event of a stream, with whether any text has come so far."""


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

    async def complete(self, body: Mapping[str, Any], heard: Listener) -> Completion:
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
                    return await _joined(stream, heard)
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


async def _joined(stream: openai.AsyncStream[Any], heard: Listener) -> Completion:
    parts: dict[str, list[str]] = {"content": [], "reasoning_content": [], "refusal": []}
    usage, reason, size = dict[str, Any](), None, 0
    async for event in stream:
        if event.get("object") == "error":
            raise fault_in(event)
        usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
        for choice in (event.get("choices") or ())[:1]:
            if choice.get("error"):
                raise fault_in(choice["error"])
            delta = choice.get("delta") or choice.get("message") or {}
            text, reasoned = said_in(delta)
            thought = reasoning_in(delta) or ("." if reasoned else "")
            for name, part in zip(parts, (text, thought, delta.get("refusal")), strict=True):
                if part:
                    parts[name].append(part)
                    size += len(part)
            reason = choice.get("finish_reason") or reason
        if size > MAX_REPLY_CHARACTERS:
            limit = f"{MAX_REPLY_CHARACTERS:,} characters"
            raise ServerFault(f"the reply passed {limit}; set --max-tokens", lasting=True)
        heard(size > 0)
    if reason is None:
        raise ServerFault("the stream ended before the reply did")
    message = {name: "".join(each) for name, each in parts.items()}
    return read_choice({"message": message, "finish_reason": reason}, usage)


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
