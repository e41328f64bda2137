"""gridplan's rewards as TRL calls them. TRL itself is not imported."""

from collections.abc import Sequence
from typing import Any

from gridplan._adapters.records import CARRIED_COLUMNS
from gridplan._adapters.trl_environment import TRLEnvironment
from gridplan._errors import TaskError
from gridplan._grading import (
    GRADED_COLUMNS,
    KINDS,
    Row,
    checked_reward,
    refuse_turns,
    reward_of,
    score,
)


class TRLReward:
    """A reward function for TRL's `GRPOTrainer`: `reward_funcs=TRLReward("quality")`."""

    def __init__(self, reward: str = "success", *, thinking: bool = False) -> None:
        self.reward, self.thinking = checked_reward(reward), thinking
        # TRL logs each reward function under its name.
        self.__name__ = f"gridplan_{reward}"

    def __call__(self, completions: Sequence[object], **columns: Any) -> list[float | None]:
        """`None`, which TRL leaves out, for the rows of another dataset in a mixed batch."""
        if missing := [name for name in GRADED_COLUMNS if name not in columns]:
            raise TaskError(
                f"the trainer did not pass {', '.join(missing)}; keep the columns that "
                "load_tasks gives, and leave remove_unused_columns off"
            )
        names = [name for name in CARRIED_COLUMNS if name in columns]
        rows = (
            dict(zip(names, values, strict=True))
            for values in zip(*(columns[name] for name in names), strict=True)
        )
        played = columns.get("environments") or [None] * len(completions)
        return [
            self._reward(row, completion, environment) if _is_ours(row) else None
            for row, completion, environment in zip(rows, completions, played, strict=True)
        ]

    def _reward(self, row: Row, completion: object, environment: object) -> float:
        if isinstance(environment, TRLEnvironment):
            return reward_of(environment.episode.grade(), self.reward)
        refuse_turns(row["kind"], "TRL", "pass environment_factory=TRLEnvironment too")
        return score(row, completion, self.reward, thinking=self.thinking)


def _is_ours(row: Row) -> bool:
    """Another dataset may have a `kind` too. A damaged row of ours must still raise."""
    return str(row["kind"]) in KINDS or bool(row["spec"] and row["optimum"])
