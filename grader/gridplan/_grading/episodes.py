"""A task as a conversation, which ends in a grade."""

from typing import Any

from gridplan._grading.grading import Row, grade
from gridplan._grading.responses import said_in
from gridplan._grading.rules import Grade


class Episode:
    """A pure function of its row and the replies. Every kind ends after one step."""

    def __init__(self, row: Row, *, thinking: bool = False) -> None:
        self._row, self._thinking = row, thinking
        self._reply: object = None
        self.messages: list[dict[str, Any]] = list(row["prompt"])
        self.done = False

    def step(self, reply: object) -> str | None:
        """The next observation, or `None` once the episode is over."""
        self.messages.append({"role": "assistant", "content": said_in(reply).text})
        self._reply, self.done = reply, True
        return None

    def grade(self) -> Grade:
        return grade(self._row, self._reply, thinking=self._thinking)
