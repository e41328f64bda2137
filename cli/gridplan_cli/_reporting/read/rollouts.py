"""One attempt at one task, wherever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from gridplan._grading.games import transcript_script
from gridplan._grading.grading import has_turns
from gridplan._grading.outcomes import Failure
from gridplan._grading.responses import ModelTurn
from gridplan._grading.rules import Grade, Verdict
from gridplan._grading.tokens import Tokens, total_tokens

VERDICTS: tuple[str, ...] = get_args(Verdict)
FRESH = "fresh-"
PENDING = "pending"
"""In place of an outcome, for a rollout that an unfinished run has yet to make."""


class SplitOrigin(NamedTuple):
    """The split that a task came from."""

    dataset: str | None
    subset: str
    split: str
    digest: str

    @property
    def is_fresh(self) -> bool:
        """Whether an adaptive run drew the task for itself."""
        return self.digest.startswith(FRESH)


@dataclass(frozen=True, slots=True)
class Rollout:
    key: str
    """The same on two records of one attempt."""
    place: str
    """Where it was read, for messages."""
    row: dict[str, Any]
    data: SplitOrigin
    turns: Sequence[ModelTurn] = ()
    failure: Failure | None = None
    model: str | None = None
    reward: float | None = None
    """As the run recorded it, which is what a trainer would have seen."""
    recorded_success: float | None = None
    thinking: bool = False
    """Whether the chat template opened the thinking."""
    recorded_tokens: Tokens | None = None
    system_prompt: str | None = None
    tools: Sequence[str] = ()
    """The names of those that the model was offered."""

    @property
    def tokens(self) -> Tokens:
        return self.recorded_tokens or total_tokens([turn.tokens for turn in self.turns])

    @property
    def reply(self) -> str:
        """The last message's text, or the script of an episode."""
        if has_turns(self.row["kind"]):
            return transcript_script(self.turns, self.thinking)
        return self.turns[-1].text if self.turns else ""

    @property
    def reply_starts_in_thinking(self) -> bool:
        closed = has_turns(self.row["kind"]) or any(turn.reasoning for turn in self.turns[-1:])
        return self.thinking and not closed

    def is_regraded(self, result: Grade) -> bool:
        return self.recorded_success not in (None, float(result.success))

    def reward_for(self, result: Grade) -> float:
        """The run's own, unless it has none, or read the reply otherwise than `result` does."""
        stale = self.reward is None or self.is_regraded(result)
        return float(result.success) if stale else self.reward or 0.0
