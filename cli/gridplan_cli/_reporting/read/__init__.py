"""Rollouts, from a run of verifiers or from a file of replies."""

from gridplan_cli._reporting.read.completions import (
    Completion,
    ServerFault,
    Tokens,
    choices_of,
    fault_in,
    read_choice,
    reasoning_in,
)
from gridplan_cli._reporting.read.matching import open_replies
from gridplan_cli._reporting.read.rollouts import (
    FAILURES,
    GRADED_OUTCOMES,
    VERDICTS,
    Failure,
    Rollout,
    Split,
)
from gridplan_cli._reporting.read.runs import (
    RUN_FILES,
    find_run,
    planned_rollouts,
    read_run,
    run_settings,
)
from gridplan_cli._reporting.read.traces import rollouts_by_line

__all__ = [
    "FAILURES",
    "GRADED_OUTCOMES",
    "RUN_FILES",
    "VERDICTS",
    "Completion",
    "Failure",
    "Rollout",
    "ServerFault",
    "Split",
    "Tokens",
    "choices_of",
    "fault_in",
    "find_run",
    "open_replies",
    "planned_rollouts",
    "read_choice",
    "read_run",
    "reasoning_in",
    "rollouts_by_line",
    "run_settings",
]
