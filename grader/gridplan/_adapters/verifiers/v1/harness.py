"""One model call, made in this process. A harness program costs a second of CPU to start."""

import json
import random
from typing import Any

import aiohttp
import tenacity
import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire

from gridplan._adapters.records import stop_condition_of
from gridplan._adapters.verifiers.v1.connections import shared_session
from gridplan._grading.episodes import NO_ANSWER
from gridplan._grading.outcomes import GRADED_OUTCOMES, Failure, early_end, failure_of
from gridplan._grading.responses import read_turn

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
            status, text = await _post(f"{endpoint}/chat/completions", secret, body, retries)
            if (failure := _failure(status, text)) and failure.outcome in GRADED_OUTCOMES:
                # As an error it would be left out of the mean, and the model would gain by it.
                trace.info["failure"] = failure._asdict()
                trace.stop(stop_condition_of(failure))
                status = 200
            attempt.retry_state.set_result(status)
        # verifiers scores a rollout whose harness exits with 0, even if it holds no reply.
        return vf.ProgramResult(
            exit_code=int(status != 200), stdout="", stderr=text * (status != 200)
        )

    def _messages(self, data: vf.TaskData) -> list[dict[str, Any]]:
        system, prompt = self.resolve_prompt(data)
        first = [{"role": "system", "content": system}] if system else []
        if isinstance(prompt, str):
            return [*first, {"role": "user", "content": prompt}]
        messages = list(map(message_to_wire, prompt or []))
        for message in messages:
            if message["role"] == "assistant" and not (message["content"] or "").strip():
                message["content"] = NO_ANSWER
        return [*first, *messages]


def _failure(status: int, text: str) -> Failure | None:
    """verifiers keeps neither a refusal nor a filter's finish reason on the trace."""
    if status == 200:
        return early_end({}, [read_turn(json.loads(text))])
    return failure_of(status, text)


def _is_transient(status: int) -> bool:
    return status >= 500 or status in TRANSIENT_STATUSES


def _wait(state: tenacity.RetryCallState) -> float:
    usual = tenacity.wait_exponential(FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)(state)
    return usual * random.uniform(0.75, 1.25)


async def _post(url: str, secret: str, body: dict[str, Any], retries: int) -> tuple[int, str]:
    """The status and the body. verifiers itself puts the reply on the trace."""
    # The count lets verifiers replay a turn that it has already recorded.
    headers = {"Authorization": f"Bearer {secret}", "x-stainless-retry-count": str(retries)}
    try:
        async with shared_session() as http, http.post(url, json=body, headers=headers) as response:
            text = await response.read()
    except aiohttp.ClientError as error:
        return 503, f"{type(error).__name__}: {error}"
    return response.status, text.decode(errors="replace")
