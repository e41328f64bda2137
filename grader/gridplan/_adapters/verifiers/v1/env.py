"""One local agent, in place of verifiers' remote sandbox and shell."""

import os
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

import verifiers.v1 as vf

from gridplan._adapters.records import without_key
from gridplan._adapters.verifiers.v1.connections import shared_session
from gridplan._adapters.verifiers.v1.harness import GridplanHarnessConfig
from gridplan._data import fewer_collections
from gridplan._grading import Episode, has_turns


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

    async def run(self, task: vf.Task[Any, Any, Any], agents: vf.Agents) -> None:
        if not has_turns(task.data.kind):
            await super().run(task, agents)
            return
        # Each episode has agents of its own. The rules bound the turns, unless the user does.
        agent, seen = agents.agent, None
        if agent.limits.max_turns == 1:
            agent.limits = replace(agent.limits, max_turns=None)
        episode = Episode(task.data.row(), thinking=task.config._thinking)
        async with agent.interaction(task) as talk:
            while not episode.done and not (segment := await talk.turn(seen)).terminated:
                seen = episode.step(segment.messages)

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
