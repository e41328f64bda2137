"""Rollouts, from a run of verifiers or from a file of replies."""

from gridplan_cli._reporting.read.matching import open_replies
from gridplan_cli._reporting.read.rollouts import (
    FAILURES,
    GRADED_OUTCOMES,
    VERDICTS,
    Failure,
    RecordedError,
    Rollout,
    Split,
)
from gridplan_cli._reporting.read.runs import RUN_FILES, find_run, planned_rollouts, read_run
from gridplan_cli._reporting.read.traces import TraceFollower

__all__ = [
    "FAILURES",
    "GRADED_OUTCOMES",
    "RUN_FILES",
    "VERDICTS",
    "Failure",
    "RecordedError",
    "Rollout",
    "Split",
    "TraceFollower",
    "find_run",
    "open_replies",
    "planned_rollouts",
    "read_run",
]
