"""One model call, made in this process. A harness program costs a second of CPU to start."""

import random
from typing import Any

import aiohttp
import tenacity
import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire

from gridplan._adapters.verifiers.v1.connections import shared_session
from gridplan._grading import OVERFLOW_STOP, tells_of_overflow

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30.0
TRANSIENT_STATUSES = (408, 409, 429)


class GridplanHarnessConfig(vf.HarnessConfig):
    id: vf.ID = "gridplan"
    max_retries: int = Field(3, ge=0, le=100)
    """Further tries after a lost connection, a rate limit or a server error."""


class GridplanHarness(vf.Harness[GridplanHarnessConfig]):
    """Sends the prompt and takes the reply. It offers no tools and runs no code."""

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
        body = {"model": ctx.model, "messages": self._messages(data)}
        async for attempt in tenacity.AsyncRetrying(
            retry=tenacity.retry_if_result(_is_transient),
            wait=_wait,
            stop=tenacity.stop_after_attempt(self.config.max_retries + 1),
            retry_error_callback=lambda _: None,  # The last fault is reported below.
        ):
            retries = attempt.retry_state.attempt_number - 1
            status, fault = await _post(f"{endpoint}/chat/completions", secret, body, retries)
            if trace.num_turns and tells_of_overflow(status, fault):
                # As an error it would be left out of the mean, which would favour long games.
                trace.stop(OVERFLOW_STOP)
                status, fault = 200, ""
            attempt.retry_state.set_result(status)
        # verifiers scores a rollout whose harness exits with 0, even if it holds no reply.
        return vf.ProgramResult(exit_code=int(status != 200), stdout="", stderr=fault)

    def _messages(self, data: vf.TaskData) -> list[dict[str, Any]]:
        system, prompt = self.resolve_prompt(data)
        first = [{"role": "system", "content": system}] if system else []
        if isinstance(prompt, str):
            return [*first, {"role": "user", "content": prompt}]
        return [*first, *map(message_to_wire, prompt or [])]


def _is_transient(status: int) -> bool:
    return status >= 500 or status in TRANSIENT_STATUSES


def _wait(state: tenacity.RetryCallState) -> float:
    usual = tenacity.wait_exponential(FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)(state)
    return usual * random.uniform(0.75, 1.25)


async def _post(url: str, secret: str, body: dict[str, Any], retries: int) -> tuple[int, str]:
    """The status, and the text of a fault. verifiers itself puts the reply on the trace."""
    # The count lets verifiers replay a turn that it has already recorded.
    headers = {"Authorization": f"Bearer {secret}", "x-stainless-retry-count": str(retries)}
    try:
        async with shared_session() as http, http.post(url, json=body, headers=headers) as response:
            text = await response.read()
    except aiohttp.ClientError as error:
        return 503, f"{type(error).__name__}: {error}"
    return response.status, "" if response.status == 200 else text.decode(errors="replace")
