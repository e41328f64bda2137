"""A model's server as a player: what to send it, how long to wait, and when to try again."""

import asyncio
import random
import re
from collections.abc import Callable, Sequence
from math import inf
from time import monotonic
from typing import Any

from gridplan._grading.completions import ServerError
from gridplan._grading.finishes import rejection_family
from gridplan._grading.grading import Row
from gridplan._grading.responses import ModelTurn
from gridplan_cli._evaluation.client import Client
from gridplan_cli._evaluation.endpoint import REQUEST_FAULTS, UNPAID
from gridplan_cli._evaluation.plan import Plan
from gridplan_cli._evaluation.progress import Halt
from gridplan_cli._evaluation.streams import StreamProgress, UnfinishedStream
from gridplan_cli._evaluation.throttle import Throttle

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 30.0
LONGEST_RETRY_AFTER = 3600.0
MAX_OBJECTIONS = 8
TRANSIENT_STATUSES = (408, 409, 429)
STALL_SECONDS = 60.0
# A model may think at length, unseen, between a stream's first event and its first text.
THINKING_SECONDS = 600.0
SILENT_SECONDS = 3600.0

Fields = dict[str, Any]

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_STREAMING: Fields = {"stream": True, "stream_options": {"include_usage": True}}


class Stalled(ServerError):
    """A stream that began and then fell silent."""


class Server:
    def __init__(self, client: Client, plan: Plan, log: Callable[[str], None]) -> None:
        self._client, self._plan, self._log = client, plan, log
        self._throttle = Throttle(plan.concurrency)
        self._fields = {"model": plan.model, **_STREAMING, **plan.sampling}
        """The form of request that the server last accepted."""
        self._heard, self._replies = monotonic(), 0
        self._halt: Halt | None = None

    async def reply(self, row: Row, number: int, messages: Sequence[Any]) -> ModelTurn:
        """Raises `ServerError`, or `TimeoutError` if the server falls silent for everyone."""
        try:
            return await self._retried(row["id"], messages, limited=True)
        except ServerError as error:
            overflows = rejection_family(error.status, str(error)) == "overflow"
            if not (overflows and _limit_in(self._fields)):
                raise
            # Some servers count the limit as used. Without it, the model gets the room there is.
            try:
                return await self._retried(row["id"], messages, limited=False)
            except ServerError as second:
                raise (error if second.status in REQUEST_FAULTS else second) from None

    async def _retried(self, name: str, messages: Sequence[Any], *, limited: bool) -> ModelTurn:
        fields, tries, stalls, replies_then = self._fields, 0, 0, None
        while True:
            async with self._throttle.slot() as started:
                if self._halt:
                    raise self._halt
                crowded = self._throttle.limit > 1
                body = {k: v for k, v in fields.items() if limited or k not in _TOKEN_LIMITS}
                try:
                    turn = await self._watched({**body, "messages": messages}, stalls)
                except ServerError as error:
                    fault = error
                else:
                    self._fields, self._replies = fields, self._replies + 1
                    self._throttle.succeeded()
                    if not turn.finish_reason and (turn.tokens.completion or 0) >= (
                        _limit_in(body) or inf
                    ):
                        turn.finish_reason = "length"
                    return turn
                self._log(f"{name}: {fault}")
                if (other := _acceptable(fields, fault)) != fields:
                    fields = other
                    continue
                wait = self._react(fault, started, tries)
            # Being turned away uses up no try while the server is serving others.
            others_served = replies_then not in (None, self._replies)
            in_line = others_served and (fault.status == 429 or (crowded and _is_load(fault)))
            tries, replies_then = tries + (not in_line), self._replies
            stalls += isinstance(fault, Stalled)
            if isinstance(fault, UnfinishedStream) and tries == self._plan.retries:
                fields = _unstreamed(fields)
            if tries > self._plan.retries or not _is_transient(fault):
                raise fault
            await asyncio.sleep(wait)

    def _react(self, fault: ServerError, started: float, tries: int) -> float:
        """Slows or halts the whole run if the fault calls for it. Gives this request's own wait."""
        told = fault.retry_after
        if fault.status == UNPAID or (told or 0) > LONGEST_RETRY_AFTER:
            asked = f"; it asks to wait {told:,.0f} s" if told else ""
            self._halt = Halt(f"{fault}{asked}", fault.status)
        elif fault.status == 429 or (told is not None and _is_transient(fault)):
            objections = self._throttle.objections
            self._throttle.slow_down(started, _backoff(objections) if told is None else told)
            if objections < max(MAX_OBJECTIONS, self._plan.retries):
                return 0
            self._halt = Halt(str(fault), fault.status)
        elif _is_load(fault):
            # It may also be this request alone that fills the cache, so the run is never halted.
            self._throttle.slow_down(started, 0)
        if self._halt:
            raise self._halt
        return _backoff(tries)

    async def _watched(self, body: Fields, stalls: int) -> ModelTurn:
        """A request may wait in the server's queue for as long as the server answers others."""
        progress = StreamProgress()
        previous, last = None, monotonic()
        timeout = self._plan.timeout or inf
        self._heard = max(self._heard, last)
        call = asyncio.create_task(self._client.complete(body, progress))
        try:
            while not (await asyncio.wait([call], timeout=min(STALL_SECONDS, timeout) / 60))[0]:
                now = monotonic()
                current = progress.snapshot()
                if current != previous:
                    previous, last = current, now
                    self._heard = now if progress.characters else self._heard
                # Within a limit that the user set, there must be time left to try again.
                if progress.characters:
                    since, patience = last, min(STALL_SECONDS, timeout / 3)
                else:
                    since, patience = max(last, self._heard), min(THINKING_SECONDS, timeout / 2)
                if current and now > since + patience * 2**stalls:
                    raise Stalled(f"the stream stalled for {now - since:.3g} s")
                if timeout == inf and now > self._heard + SILENT_SECONDS:
                    raise TimeoutError
            self._heard = monotonic()
            return call.result()
        finally:
            if call.cancel():
                await asyncio.wait([call])


def _acceptable(fields: Fields, fault: ServerError) -> Fields:
    """The request without whatever the server's refusal names, of what gridplan chose itself."""
    if isinstance(fault, UnfinishedStream) and fault.said_done:
        # Some servers state a finish reason, or an error that the SDK can read, only then.
        return _unstreamed(fields)
    about_fields = fault.status in REQUEST_FAULTS and not rejection_family(fault.status, str(fault))
    said = str(fault) if about_fields else ""
    if "max_completion_tokens" in said and "max_tokens" in fields:
        return {("max_completion_tokens" if k == "max_tokens" else k): v for k, v in fields.items()}
    if re.search("stream_options|include_usage", said) and "stream_options" in fields:
        return {name: value for name, value in fields.items() if name != "stream_options"}
    if re.search(r"\bstream(ing)?\b", said, re.IGNORECASE):
        return _unstreamed(fields)
    return fields


def _unstreamed(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in _STREAMING}


def _limit_in(fields: Fields) -> Any:
    return next(filter(None, map(fields.get, _TOKEN_LIMITS)), None)


def _is_load(fault: ServerError) -> bool:
    return rejection_family(fault.status, str(fault)) == "load"


def _is_transient(fault: ServerError) -> bool:
    if (family := rejection_family(fault.status, str(fault))) not in (None, "setup"):
        return family == "load"
    status = fault.status or 500
    return not fault.lasting and (status >= 500 or status in TRANSIENT_STATUSES)


def _backoff(tries: int) -> float:
    return min(FIRST_WAIT_SECONDS * 2.0**tries, LONGEST_WAIT_SECONDS) * random.uniform(0.75, 1.25)
