"""gridplan's rewards and episodes as TRL calls them. TRL itself is not imported."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from gridplan._data.views import IMAGES
from gridplan._driver.episodes import Episode
from gridplan._errors import TaskError
from gridplan._grading import grading
from gridplan._grading.grading import Row
from gridplan._grading.registry import KINDS
from gridplan._grading.responses import submitted_turn
from .records import CARRIED_COLUMNS
from .thinking import ThinkingWatch

OVER = "The episode is over. Call no more tools."


# Each public method but `reset` becomes a tool, described by its docstring and its types.
class TRLEnvironment:
    """For `GRPOTrainer(environment_factory=TRLEnvironment, reward_funcs=TRLReward())`."""

    def reset(self, **row: Any) -> str:
        self.episode = Episode(row)
        return "\n\nGive each answer by calling the tool `submit`, in place of writing the tags."

    def submit(self, answer: str) -> str:
        """Gives one turn's answer, and tells what happens next.

        Args:
            answer: What would stand between the answer tags.
        """
        text = self.episode.step(submitted_turn(answer))
        if text is None:
            return OVER
        images = self.episode.transcript[-1].get(IMAGES, ())
        parts = [{"type": "image", "image": image} for image in images]
        # TRL also takes a list of content parts. A wider return type would show in every prompt.
        return cast(str, [*parts, {"type": "text", "text": text}]) if parts else text


class TRLReward:
    """A reward function for TRL's `GRPOTrainer`: `reward_funcs=TRLReward("quality")`."""

    def __init__(self, reward: str = "success", *, thinking: bool | None = None) -> None:
        """`thinking` says whether the chat template opens the thinking.

        Left out, it becomes true with the first batch in which a completion closes thinking that
        it did not open.
        """
        self.reward = grading.checked_reward(reward)
        self._watch = None if thinking is False else ThinkingWatch(bool(thinking))
        # TRL logs each reward function under its name.
        self.__name__ = f"gridplan_{reward}"

    @property
    def thinking(self) -> bool:
        return self._watch is not None and self._watch.opened

    def __call__(self, completions: Sequence[object], **columns: Any) -> list[float | None]:
        """`None`, which TRL leaves out, for the rows of another dataset in a mixed batch."""
        if self._watch and not columns.get("environments"):
            self._watch.observe(completions)
        return self._rewards(self.reward, completions, columns)

    def _rewards(
        self, reward: str, completions: Sequence[object], columns: Mapping[str, Any]
    ) -> list[float | None]:
        if missing := [name for name in grading.GRADED_COLUMNS if name not in columns]:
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
            self._reward(reward, row, completion, environment) if _is_ours(row) else None
            for row, completion, environment in zip(rows, completions, played, strict=True)
        ]

    def _reward(self, reward: str, row: Row, completion: object, environment: object) -> float:
        if isinstance(environment, TRLEnvironment):
            return grading.reward_of(environment.episode.grade(), reward)
        grading.refuse_turns(row["kind"], "TRL", "pass environment_factory=TRLEnvironment too")
        return grading.score(row, completion, reward, thinking=self.thinking)


def _is_ours(row: Row) -> bool:
    """Another dataset may have a `kind` too. A damaged row of ours must still raise."""
    return str(row["kind"]) in KINDS or bool(row["spec"] and row["optimum"])
