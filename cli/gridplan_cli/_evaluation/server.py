"""A model behind a server, with retries and a limit on concurrent requests."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic, strftime
from typing import Any, TextIO

from gridplan._driver.episodes import without_reasoning
from gridplan._driver.retries import backoff, is_transient, wait_after, with_retries
from gridplan._grading.finishes import rejection_family
from gridplan._grading.grading import tools_of
from gridplan._grading.responses import ModelTurn, ServerError
from gridplan_cli._terminal import printable
from .client import Client, StreamProgress, UnfinishedStream
from .config import EvalConfig
from .endpoint import MAX_RECORDED_CHARACTERS, PAYMENT_REQUIRED, REQUEST_ERRORS, Halt, NoTools
from .traces import Trace


class Throttle:
    """A limit on concurrent requests. A rate limit halves it, and it grows back one at a time."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._active = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._slowed = self._resume = 0.0
        self.rate_limit_count = 0
        """How often the run has been slowed since a request last succeeded."""

    @property
    def limit(self) -> int:
        return int(self._limit)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[float]:
        """Waits in order of arrival, and gives the time at which the request may start."""
        async with self._queue:
            while (pause := self._resume - monotonic()) > 0 or self._active >= self.limit:
                self._freed.clear()
                await (asyncio.sleep(pause) if pause > 0 else self._freed.wait())
            self._active += 1
        try:
            yield monotonic()
        finally:
            self._active -= 1
            self._freed.set()

    def succeeded(self) -> None:
        self._limit = min(self._most, self._limit + 1 / self._limit)
        self.rate_limit_count = 0

    def slow_down(self, started: float, seconds: float) -> None:
        """A request that started before the last slowdown does not cause another."""
        now = monotonic()
        self._resume = max(self._resume, now + seconds)
        if started >= self._slowed:
            self._limit = max(1.0, self._limit / 2)
            self._slowed = now
            self.rate_limit_count += 1


LONGEST_RETRY_AFTER = 3600.0
MAX_RATE_LIMITS = 8
STALL_SECONDS = 60.0
# A model may think at length, unseen, between a stream's first event and its first text.
THINKING_SECONDS = 600.0
SILENT_SECONDS = 3600.0

Fields = dict[str, Any]

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_STREAMING: Fields = {"stream": True, "stream_options": {"include_usage": True}}
_NO_TOOLS = re.compile(
    r"(not|n't|no endpoints found that) support.{0,20}(tool|function.call)"
    r"|(tools?|tool.(use|call\w*)|function.calling)\W{1,3}(is |are )?(not|un) ?(supp|enabled)"
    r"|enable-auto-tool-choice|tools param requires"
    r"|(unknown|unrecognized|unexpected|unsupported) (\w+ ){0,3}\w+\W{1,4}tools\b",
    re.IGNORECASE,
)


@dataclass
class _Request:
    """One turn's request, with what its failed attempts have changed."""

    task_id: str
    messages: Sequence[Any]
    fields: Fields
    with_token_limit: bool
    tools: list[dict[str, Any]]
    stalls: int = 0
    replies_at_last_error: int | None = None

    def body(self) -> Fields:
        left_out = () if self.with_token_limit else _TOKEN_LIMITS
        fields = {name: value for name, value in self.fields.items() if name not in left_out}
        return {**fields, "messages": self.messages} | ({"tools": self.tools} if self.tools else {})


class Server:
    def __init__(self, client: Client, config: EvalConfig, log: TextIO) -> None:
        self._client, self._config, self._log = client, config, log
        self._throttle = Throttle(config.concurrency)
        self._fields = {"model": config.model, **_STREAMING, **config.sampling}
        """The form of request that the server last accepted."""
        self._last_activity = monotonic()
        self._replies = 0
        self._halt: Halt | None = None
        self._takes_reasoning = True

    async def reply(self, trace: Trace, messages: Sequence[Any]) -> ModelTurn:
        """Raises `ServerError`, or `TimeoutError` if the server falls silent for everyone."""
        tools = tools_of(trace.row)
        offered = tools.definitions() if tools else []
        if not self._takes_reasoning:
            messages = list(map(without_reasoning, messages))

        async def send(*, with_token_limit: bool) -> ModelTurn:
            request = _Request(trace.row["id"], messages, self._fields, with_token_limit, offered)
            return await with_retries(partial(self._attempt, request), self._config.retries)

        try:
            return await send(with_token_limit=True)
        except ServerError as error:
            overflows = rejection_family(error.status, str(error)) == "overflow"
            if not (overflows and _limit_in(self._fields)):
                raise
            # Some servers count the limit as used. Without one, the reply may fill the context.
            try:
                return await send(with_token_limit=False)
            except ServerError as second:
                raise (error if second.status in REQUEST_ERRORS else second) from None

    async def _attempt(self, request: _Request, retry: int) -> ModelTurn:
        """Sends the request until it succeeds, or fails in a way that uses up a retry."""
        while True:
            async with self._throttle.slot() as started:
                if self._halt:
                    raise self._halt
                crowded = self._throttle.limit > 1
                try:
                    return await self._send(request)
                except ServerError as caught:
                    error = caught
                note = printable(f"{request.task_id}: {error}"[:MAX_RECORDED_CHARACTERS])
                print(strftime("%Y-%m-%d %H:%M:%S"), note, file=self._log)
                fields = _without_rejected(request.fields, error)
                if fields != request.fields:
                    request.fields = fields
                    continue
                if self._drop_rejected_reasoning(request, error):
                    continue
                if request.tools and not self._replies and _NO_TOOLS.search(str(error)):
                    self._halt = NoTools(str(error), error.status)
                self._slow_down_or_halt(error, started)
            if isinstance(error, UnfinishedStream) and retry + 1 == self._config.retries:
                request.fields = _unstreamed(request.fields)
            # Load uses up no retry while the server is answering other requests.
            others_served = request.replies_at_last_error not in (None, self._replies)
            request.replies_at_last_error = self._replies
            if not (others_served and (error.status == 429 or (crowded and _is_load(error)))):
                raise error
            await wait_after(error, retry)

    async def _send(self, request: _Request) -> ModelTurn:
        body = request.body()
        turn = await self._complete_unless_stalled(body, request)
        self._fields = request.fields
        self._replies += 1
        self._throttle.succeeded()
        limit = _limit_in(body) or inf
        if not turn.finish_reason and (turn.tokens.completion or 0) >= limit:
            turn.finish_reason = "length"
        return turn

    def _drop_rejected_reasoning(self, request: _Request, error: ServerError) -> bool:
        """Some servers insist on the reasoning that came with a call, and others refuse it."""
        if error.status not in REQUEST_ERRORS or "reasoning_content" not in str(error):
            return False
        sent, request.messages = request.messages, list(map(without_reasoning, request.messages))
        had_reasoning = sent != request.messages
        self._takes_reasoning &= not had_reasoning
        return had_reasoning

    def _slow_down_or_halt(self, error: ServerError, started: float) -> None:
        """Applies an error to the whole run, if it concerns more than one request."""
        wait = error.retry_after
        if error.status == PAYMENT_REQUIRED or (wait or 0) > LONGEST_RETRY_AFTER:
            asked = f"; it asks to wait {wait:,.0f} s" if wait else ""
            self._halt = Halt(f"{error}{asked}", error.status)
        elif error.status == 429 or (wait is not None and is_transient(error)):
            count = self._throttle.rate_limit_count
            self._throttle.slow_down(started, backoff(count) if wait is None else wait)
            if count < max(MAX_RATE_LIMITS, self._config.retries):
                # The throttle now holds back every request, so this one needs no wait of its own.
                error.retry_after = 0
                return
            self._halt = Halt(str(error), error.status)
        elif _is_load(error):
            # It may also be this request alone that fills the cache, so the run is never halted.
            self._throttle.slow_down(started, 0)
        if self._halt:
            raise self._halt

    async def _complete_unless_stalled(self, body: Fields, request: _Request) -> ModelTurn:
        """A request may wait in the server's queue for as long as the server answers others."""
        progress = StreamProgress()
        previous = None
        last = monotonic()
        timeout = self._config.timeout or inf
        self._last_activity = max(self._last_activity, last)
        call = asyncio.create_task(self._client.complete(body, progress))
        try:
            while not (await asyncio.wait([call], timeout=min(STALL_SECONDS, timeout) / 60))[0]:
                now = monotonic()
                current = progress.snapshot()
                if current != previous:
                    previous, last = current, now
                    if progress.characters:
                        self._last_activity = now
                # Within a limit that the user set, there must be time left to try again.
                if progress.characters:
                    since = last
                    patience = min(STALL_SECONDS, timeout / 3)
                else:
                    since = max(last, self._last_activity)
                    patience = min(THINKING_SECONDS, timeout / 2)
                if current and now > since + patience * 2**request.stalls:
                    request.stalls += 1
                    raise ServerError(f"the stream stalled for {now - since:.3g} s")
                if timeout == inf and now > self._last_activity + SILENT_SECONDS:
                    raise TimeoutError
            self._last_activity = monotonic()
            return call.result()
        finally:
            if call.cancel():
                await asyncio.wait([call])


def _without_rejected(fields: Fields, error: ServerError) -> Fields:
    """The fields, changed if the server rejected one that gridplan chose and the user did not."""
    if isinstance(error, UnfinishedStream) and error.sent_done:
        # Some servers state a finish reason, or an error that the SDK can read, only unstreamed.
        return _unstreamed(fields)
    about_fields = error.status in REQUEST_ERRORS and not rejection_family(error.status, str(error))
    message = str(error) if about_fields else ""
    if "max_completion_tokens" in message and "max_tokens" in fields:
        return {("max_completion_tokens" if k == "max_tokens" else k): v for k, v in fields.items()}
    if re.search("stream_options|include_usage", message) and "stream_options" in fields:
        return {name: value for name, value in fields.items() if name != "stream_options"}
    if re.search(r"\bstream(ing)?\b", message, re.IGNORECASE):
        return _unstreamed(fields)
    return fields


def _unstreamed(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in _STREAMING}


def _limit_in(fields: Fields) -> Any:
    return next(filter(None, map(fields.get, _TOKEN_LIMITS)), None)


def _is_load(error: ServerError) -> bool:
    return rejection_family(error.status, str(error)) == "load"
