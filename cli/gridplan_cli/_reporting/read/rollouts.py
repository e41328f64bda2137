"""One attempt at one task, wherever it was read from, and the ways in which it can end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

from gridplan._grading import Verdict, has_turns, said_in, transcript_script
from gridplan_cli._reporting.read.completions import UNCOUNTED, Tokens

VERDICTS: tuple[str, ...] = get_args(Verdict)
GRADED_OUTCOMES = ("solved", "wrong_plan", "format_failure", "truncated", "overflow")
FAILURES = ("timeout", "provider_error", "other_error")


class Split(NamedTuple):
    """The split that a task came from."""

    dataset: str | None
    subset: str
    split: str
    digest: str


class Failure(NamedTuple):
    outcome: str
    """One of `FAILURES`."""
    message: str


@dataclass(frozen=True, slots=True)
class Rollout:
    key: str
    """The same on two records of one attempt."""
    place: str
    """Where it was read, for messages."""
    row: dict[str, Any]
    data: Split
    reply: str | Failure
    truncated: bool = False
    model: str | None = None
    reward: float | None = None
    """As the run recorded it, which is what a trainer would have seen."""
    recorded_success: float | None = None
    thinking: bool = False
    """Whether the reply's text begins inside the thinking."""
    tokens: Tokens = UNCOUNTED
    turns: tuple[str, ...] = ()
    """The replies in a task of several turns. Then `reply` is the script of their submissions."""
    overflowed: bool = False

    def with_turns(self, said: Sequence[object], thinking: bool) -> "Rollout":
        """Takes in all of the model's messages, if its task has several turns."""
        if isinstance(self.reply, Failure) or not has_turns(self.row["kind"]):
            return self
        script, turns = transcript_script(said, thinking), tuple(said_in(it).text for it in said)
        return replace(self, reply=script, turns=turns, thinking=False)
