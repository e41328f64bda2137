"""Rollouts, from a run of verifiers or from a file of replies."""

from gridplan_cli._reporting.read.matching import Run, open_replies
from gridplan_cli._reporting.read.rollouts import PENDING, VERDICTS, Rollout, Split
from gridplan_cli._reporting.read.runs import (
    TASKS_FILE,
    find_run,
    planned_rollouts,
    read_run,
    run_settings,
    split_size,
)
from gridplan_cli._reporting.read.traces import rollouts_by_line

__all__ = [
    "PENDING",
    "TASKS_FILE",
    "VERDICTS",
    "Rollout",
    "Run",
    "Split",
    "find_run",
    "open_replies",
    "planned_rollouts",
    "read_run",
    "rollouts_by_line",
    "run_settings",
    "split_size",
]
