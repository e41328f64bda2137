"""gridplan's rewards as TRL calls them. TRL itself is not imported."""

from collections.abc import Sequence
from typing import Any

from gridplan._adapters.records import CARRIED_COLUMNS
from gridplan._errors import TaskError
from gridplan._grading import GRADED_COLUMNS, checked_reward, score


class TRLReward:
    """A reward function for TRL's `GRPOTrainer`: `reward_funcs=TRLReward("quality")`."""

    def __init__(self, reward: str = "success") -> None:
        self.reward = checked_reward(reward)
        # TRL logs each reward function under its name.
        self.__name__ = f"gridplan_{reward}"

    def __call__(self, completions: Sequence[object], **columns: Any) -> list[float]:
        if missing := [name for name in GRADED_COLUMNS if name not in columns]:
            raise TaskError(
                f"the trainer did not pass {', '.join(missing)}; keep the columns that "
                "load_tasks gives, and leave remove_unused_columns off"
            )
        names = [name for name in CARRIED_COLUMNS if name in columns]
        return [
            score(dict(zip(names, values, strict=True)), completion, self.reward)
            for completion, *values in zip(
                completions, *(columns[name] for name in names), strict=True
            )
        ]
