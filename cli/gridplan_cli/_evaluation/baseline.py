"""A model-free policy as a player."""

import asyncio
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from gridplan._grading.games import submissions_in
from gridplan._grading.grading import Row, has_turns, tagged
from gridplan._grading.responses import ModelTurn
from gridplan_builder._tasks.baselines import POLICIES


class Baseline:
    def __init__(self, name: str, attempt: str) -> None:
        """`attempt` seeds the policy, so that a resumed run does not repeat its earlier guesses."""
        self._policy, self._attempt = POLICIES[name], attempt
        self._script: Iterator[str] = iter(())
        """What is left of the episode in progress. A baseline plays one at a time."""

    async def reply(self, row: Row, number: int, messages: Sequence[Any]) -> ModelTurn:
        # A policy never waits, so this is the loop's only chance to notice Ctrl-C.
        await asyncio.sleep(0)
        turns = has_turns(row["kind"])
        if not (turns and len(messages) > 1 and messages[-2]["role"] == "assistant"):
            answer = self._policy(row, Random(f"{row['id']} {self._attempt} {number}"))
            self._script = iter(submissions_in(answer) if turns else [answer])
        return ModelTurn(tagged(next(self._script, "")))
