"""One model call, made in this process. A harness program costs a second of CPU to start."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire

from gridplan._data.views import Message
from gridplan._driver.episodes import NO_ANSWER, has_reply
from gridplan._driver.retries import RETRIES, with_retries
from gridplan._grading.grading import tools_of
from gridplan._grading.outcomes import GRADED_OUTCOMES, early_end, failure_of
from gridplan._grading.responses import ServerError, read_turn
from gridplan._grading.tools import sent_call
from ...records import stop_condition_of
from .taskset import GridplanData, last_turn

# Connections to verifiers' interception servers. A new one costs a tenth of a rollout.
_sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}
_holders: Counter[asyncio.AbstractEventLoop] = Counter()


@asynccontextmanager
async def shared_session() -> AsyncIterator[aiohttp.ClientSession]:
    """The running loop's session, open while anyone holds it. A harness lasts only one rollout."""
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        # verifiers bounds both the number of calls and their time.
        _sessions[loop] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
    _holders[loop] += 1
    try:
        yield _sessions[loop]
    finally:
        _holders[loop] -= 1
        if not _holders[loop]:
            del _holders[loop]
            await _sessions.pop(loop).close()


class GridplanHarnessConfig(vf.HarnessConfig):
    id: vf.ID = "gridplan"
    max_retries: int = Field(RETRIES, ge=0, le=100)
    """Retries after a lost connection, a rate limit or a server error."""


class GridplanHarness(vf.Harness[GridplanHarnessConfig]):
    """Sends the prompt and takes the reply. It offers only a task's own tools, and runs no code."""

    APPENDS_SYSTEM_PROMPT = True
    SUPPORTS_RESUME = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace[Any, Any, Any],
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        body = {"model": ctx.model, "messages": self._messages(data, trace)}
        task = {"kind": data.kind, "view": data.view} if isinstance(data, GridplanData) else {}
        if tools := tools_of(task):
            body["tools"] = tools.definitions()

        async def call(retry: int) -> None:
            status, text = await _post(f"{endpoint}/chat/completions", secret, body, retry)
            if status == 200:
                # verifiers keeps neither a refusal nor a filter's finish reason on the trace.
                failure = early_end(task, [read_turn(json.loads(text))])
            else:
                failure = failure_of(status, text)
            if failure and failure.outcome in GRADED_OUTCOMES:
                # As an error it would be left out of the mean, and the model would gain by it.
                trace.info["failure"] = failure._asdict()
                trace.stop(stop_condition_of(failure))
            elif status != 200:
                raise ServerError(text, status)

        try:
            await with_retries(call, self.config.max_retries)
        except ServerError as error:
            # verifiers scores a rollout whose harness exits with 0, even if it holds no reply.
            return vf.ProgramResult(exit_code=1, stdout="", stderr=str(error))
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")

    def _messages(self, data: vf.TaskData, trace: vf.Trace[Any, Any, Any]) -> list[Message]:
        system, prompt = self.resolve_prompt(data)
        first = [{"role": "system", "content": system}] if system else []
        if isinstance(prompt, str):
            return [*first, {"role": "user", "content": prompt}]
        messages = list(map(message_to_wire, prompt or []))
        if trace.num_turns and not has_reply(turn := last_turn(trace)):
            # verifiers continues from what was last sent, so earlier turns are replaced already.
            last = max(at for at, each in enumerate(messages) if each["role"] == "assistant")
            if turn.calls_tools:
                ids = (result["tool_call_id"] for result in messages[last + 1 :])
                messages[last]["tool_calls"] = list(map(sent_call, turn.named_calls, ids))
            else:
                messages[last] = {"role": "assistant", "content": NO_ANSWER}
        return [*first, *messages]


async def _post(url: str, secret: str, body: dict[str, Any], retry: int) -> tuple[int, str]:
    """The status and the body. verifiers itself puts the reply on the trace."""
    # The count lets verifiers replay a turn that it has already recorded.
    headers = {"Authorization": f"Bearer {secret}", "x-stainless-retry-count": str(retry)}
    try:
        async with shared_session() as http, http.post(url, json=body, headers=headers) as response:
            text = await response.read()
    except aiohttp.ClientError as error:
        return 503, f"{type(error).__name__}: {error}"
    return response.status, text.decode(errors="replace")
