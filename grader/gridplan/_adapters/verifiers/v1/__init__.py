"""The taskset, Env and Harness of `verifiers.v1`."""

from gridplan._adapters.verifiers.v1.env import GridplanEnv
from gridplan._adapters.verifiers.v1.harness import GridplanHarness
from gridplan._adapters.verifiers.v1.taskset import (
    GradingConfig,
    GridplanTask,
    GridplanTaskset,
    task_of,
)

__all__ = [
    "GradingConfig",
    "GridplanEnv",
    "GridplanHarness",
    "GridplanTask",
    "GridplanTaskset",
    "task_of",
]
