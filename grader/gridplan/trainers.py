"""gridplan's rewards in the forms that TRL and verl call. Neither is imported here."""

from gridplan._adapters import (
    TRLEnvironment,
    TRLReward,
    compute_score,
    trl_curriculum,
    write_verl_parquet,
)
from gridplan._grading import opens_thinking

__all__ = [
    "TRLEnvironment",
    "TRLReward",
    "compute_score",
    "opens_thinking",
    "trl_curriculum",
    "write_verl_parquet",
]
