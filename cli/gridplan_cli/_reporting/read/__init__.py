"""Rollouts, from a run of verifiers or from a file of replies."""

from gridplan_cli._reporting.read.matching import Matching
from gridplan_cli._reporting.read.rollouts import (
    FAILURES,
    GRADED_OUTCOMES,
    VERDICTS,
    Failure,
    Rollout,
    Split,
)
from gridplan_cli._reporting.read.runs import RUN_FILES, find_run, planned_rollouts, read_run

__all__ = [
    "FAILURES",
    "GRADED_OUTCOMES",
    "RUN_FILES",
    "VERDICTS",
    "Failure",
    "Matching",
    "Rollout",
    "Split",
    "find_run",
    "planned_rollouts",
    "read_run",
]
