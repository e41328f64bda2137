"""gridplan in the forms that other frameworks call. None of them is imported here."""

from gridplan._adapters.curriculum import trl_curriculum
from gridplan._adapters.records import (
    error_failure,
    info_of,
    metrics_of,
    stop_condition_of,
    stored_failure,
    stored_turns,
    task_columns,
    view_record,
    without_key,
)
from gridplan._adapters.trl import TRLReward
from gridplan._adapters.trl_environment import TRLEnvironment
from gridplan._adapters.verl import compute_score, write_verl_parquet

__all__ = [
    "TRLEnvironment",
    "TRLReward",
    "compute_score",
    "error_failure",
    "info_of",
    "metrics_of",
    "stop_condition_of",
    "stored_failure",
    "stored_turns",
    "task_columns",
    "trl_curriculum",
    "view_record",
    "without_key",
    "write_verl_parquet",
]
