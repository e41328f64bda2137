"""gridplan's rewards in the forms that TRL and verl call. Neither is imported here."""

from gridplan._adapters import (
    TRLEnvironment,
    TRLReward,
    compute_score,
    trl_curriculum,
    write_verl_parquet,
)

__all__ = ["TRLEnvironment", "TRLReward", "compute_score", "trl_curriculum", "write_verl_parquet"]
