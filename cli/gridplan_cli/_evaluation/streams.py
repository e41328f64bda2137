"""A streamed reply, put together from its events."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Any

import openai

from gridplan._grading.completions import ServerError, server_error
from gridplan._grading.responses import ModelTurn, read_turn
from gridplan._grading.tokens import read_usage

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
        self._calls: dict[object, dict[str, str]] = {}
        self._refused = False

    def snapshot(self) -> tuple[int, int] | None:
        """Changes whenever data arrives. Keep-alives count only until the first text."""
        if self.response is None:
            return None
        return self.characters, 0 if self.characters else self.response.num_bytes_downloaded

    def add(self, event: Mapping[str, Any]) -> None:
        choice = (event.get("choices") or [{}])[0]
        if event.get("object") == "error" or choice.get("error"):
            raise server_error(choice.get("error") or event)
        self.usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
        delta = choice.get("delta") or choice.get("message") or {}
        part = read_turn(delta)
        if part.text and not choice.get("delta") and part.text.startswith("".join(self._text)):
            # Some servers end with the whole message again.
            self._text.clear()
            self._reasoning = [] if part.reasoning else self._reasoning
        self._text += filter(None, [part.text])
        self._reasoning += filter(None, [part.reasoning])
        self._refused |= part.finish == "refused"
        self.characters += len(part.text) + len(part.reasoning)
        indices = [call.get("index") for call in delta.get("tool_calls") or ()] or [0]
        for index, call in zip(indices, part.tool_calls, strict=False):
            self._add_call(call["id"] if index is None else index, call)
        self.finish_reason = self.finish_reason or str(choice.get("finish_reason") or "")

    def turn(self) -> ModelTurn:
        reason = "refusal" if self._refused else self.finish_reason
        calls, tokens = list(self._calls.values()), read_usage(self.usage)
        return ModelTurn("".join(self._text), "".join(self._reasoning), reason, calls, tokens)

    def _add_call(self, key: object, part: dict[str, str]) -> None:
        call = self._calls.setdefault(key, dict.fromkeys(part, ""))
        call["id"] = call["id"] or part["id"]
        call["name"] = call["name"] or part["name"]
        call["arguments"] += part["arguments"]
        self.characters += len(part["arguments"]) + 1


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
