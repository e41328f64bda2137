"""One local agent for one turn, in place of verifiers' remote sandbox and shell."""

from typing import Any

import verifiers.v1 as vf

from gridplan._environment.harness import GridplanHarnessConfig


class GridplanEnvConfig(vf.SingleAgentEnvConfig):
    # Validation would look the harness up among gridplan's exports, this module among them.
    agent: vf.AgentConfig = vf.AgentConfig.model_construct(
        harness=GridplanHarnessConfig(), runtime=vf.SubprocessConfig(), max_turns=1
    )


class GridplanEnv(vf.SingleAgentEnv, vf.Env[GridplanEnvConfig]):
    def complete(self, episode: vf.Episode[Any, Any, Any]) -> bool:
        """What `--resume` keeps. verifiers 0.4 counts a timeout as a finished rollout."""
        timed_out = any(getattr(trace, "is_timeout", False) for trace in episode.traces)
        return episode.ok and not timed_out
