"""A task as a conversation, which ends in a grade."""

from typing import Any

from gridplan._grading.grading import Row, grade, read_task
from gridplan._grading.kinds import rules_of
from gridplan._grading.reply import read_reply
from gridplan._grading.responses import NOT_RECORDED, read_turn
from gridplan._grading.rules import Grade

NO_ANSWER = "<answer></answer>"
"""Stands in the chat for a turn that was blank, which servers refuse, or only a draft."""


class Episode:
    """A pure function of its row and the replies. A single-turn task ends after one step."""

    def __init__(self, row: Row, *, thinking: bool = False) -> None:
        problem, begin = read_task(row).problem, rules_of(row["kind"]).start
        self._row, self._thinking, self._game = row, thinking, begin and begin(problem)
        self.messages: list[dict[str, Any]] = [dict(each) for each in row.get("prompt") or ()]
        """The chat so far, beginning with the row's prompt."""
        self.done = False

    def step(self, reply: object) -> str | None:
        """The next observation, or `None` once the episode is over. Later replies are ignored."""
        if self.done:
            return None
        turn = read_turn(reply)
        text = turn.text if turn.is_final else ""
        if self._game and not text.strip():
            text = NO_ANSWER
        message = {"role": "assistant", "content": text}
        if turn.reasoning and self._thinking:
            # A replay must know that the thinking was closed, though it is not in the text.
            message["reasoning_content"] = NOT_RECORDED
        self.messages.append(message)
        game = self._game
        seen = game.step(read_reply(message, self._thinking).submission) if game else None
        self.done = game is None or game.done
        if not self.done:
            self.messages.append({"role": "user", "content": seen})
        return None if self.done else seen

    def grade(self) -> Grade:
        if self._game:
            return self._game.grade()
        return grade(self._row, self.messages, thinking=self._thinking)


def start(row: Row, *, thinking: bool = False) -> Episode:
    """Begins a task of any kind. `thinking` is as in `grade`. A bad row raises `TaskError`."""
    return Episode(row, thinking=thinking)
