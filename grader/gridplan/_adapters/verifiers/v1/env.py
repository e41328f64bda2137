"""One local agent for one turn, in place of verifiers' remote sandbox and shell."""

import os
from contextlib import AsyncExitStack
from typing import Any

import verifiers.v1 as vf

from gridplan._adapters.records import without_key
from gridplan._adapters.verifiers.v1.connections import shared_session
from gridplan._adapters.verifiers.v1.harness import GridplanHarnessConfig
from gridplan._data import fewer_collections


class GridplanEnvConfig(vf.SingleAgentEnvConfig):
    # Validation would look the harness up among gridplan's exports, this module among them.
    agent: vf.AgentConfig = vf.AgentConfig.model_construct(
        harness=GridplanHarnessConfig(), runtime=vf.SubprocessConfig(), max_turns=1
    )


class GridplanEnv(vf.SingleAgentEnv, vf.Env[GridplanEnvConfig]):
    async def start(self) -> None:
        self._held = AsyncExitStack()
        # verifiers keeps every episode, and Python would spend a seventh of a run walking them.
        self._held.enter_context(fewer_collections())
        await self._held.enter_async_context(shared_session())

    async def stop(self) -> None:
        await self._held.aclose()

    async def finalize(
        self, task: vf.Task[Any, Any, Any], episode: vf.Episode[Any, Any, Any]
    ) -> None:
        """Takes the API key out of the provider's errors before they are saved."""
        for trace in episode.traces:
            client = trace.agent.config.client
            for error in (*trace.errors, *(call.error for call in trace.calls if call.error)):
                key = os.environ.get(client.api_key_var, "").strip() if client else ""
                error.message = without_key(error.message, key)
                error.traceback = error.traceback and without_key(error.traceback, key)

    def complete(self, episode: vf.Episode[Any, Any, Any]) -> bool:
        """What `--resume` keeps. verifiers 0.4 counts a timeout as a finished rollout."""
        timed_out = any(getattr(trace, "is_timeout", False) for trace in episode.traces)
        return episode.ok and not timed_out
