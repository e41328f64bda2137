"""One request to a chat server, through the `openai` SDK."""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any
from urllib.parse import parse_qsl

import openai

from gridplan import GridplanError
from gridplan._grading.completions import ServerError, check_finish, read_completion, server_error
from gridplan._grading.responses import ModelTurn
from gridplan_cli._evaluation.endpoint import AUTH_ERRORS, PAYMENT_REQUIRED, Endpoint
from gridplan_cli._evaluation.streams import EventStream, StreamProgress, read_stream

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
                quoted = endpoint.quote(str(rejection))
                raise GridplanError(f"{endpoint.advice(rejection.status)} ({quoted})") from None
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
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=EventStream,
            )
            async with stream:
                kind = stream.response.headers.get("content-type", "")
                if "event-stream" in kind or (body.get("stream") and not _is_plain_body(kind)):
                    turn = await read_stream(stream, progress, bool(body.get("stream")))
                else:
                    turn = read_completion(_json(await stream.response.aread()))[0]
        except ServerError:
            raise
        except openai.APIStatusError as error:
            raise _rejection(error) from None
        except openai.APIConnectionError as error:
            raise ServerError(f"the connection failed: {error.__cause__!r}") from None
        except openai.APIError as error:
            raise server_error(error.body or error.message) from None
        except Exception as error:
            # In mid-stream the SDK passes on the errors of whichever HTTP library it uses.
            raise ServerError(f"the stream broke: {error!r}") from None
        turn.text = self._storable(turn.text)
        turn.reasoning = self._storable(turn.reasoning)
        turn.finish_reason = self._storable(turn.finish_reason)
        for call in turn.tool_calls:
            call.update({name: self._storable(text) for name, text in call.items()})
        return check_finish(turn)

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


def _rejection(error: openai.APIStatusError) -> ServerError:
    words = str(server_error(error.body or error.response.text or "no reason given"))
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
