"""Whether a trainer's chat template opens the thinking, as far as its completions show."""

import logging
import warnings
from collections.abc import Iterable

from gridplan._grading.reply import began_in_thinking, closes_thinking
from gridplan._grading.responses import read_turn


class ThinkingWatch:
    """A trainer decodes the completion alone, so a reward never sees a mark in the template."""

    def __init__(self, opened: bool | None, patience: int = 1) -> None:
        """`opened` is `None` if unknown. A warning waits for `patience` unclosed completions."""
        self.opened = bool(opened)
        self._patience = patience
        self._settled = opened is False

    def observe(self, completions: Iterable[object]) -> None:
        if self._settled:
            return
        turns = list(map(read_turn, completions))
        if not self.opened:
            self.opened = self._settled = any(began_in_thinking(turn.text) for turn in turns)
            if self.opened:
                logging.getLogger("gridplan").warning(
                    "A completion closes thinking that the chat template opened, so from now on "
                    "a reply must close it to earn a reward. If that is wrong, pass thinking=False."
                )
            return
        self._settled = any(turn.reasoning or closes_thinking(turn.text) for turn in turns)
        self._patience -= len(turns)
        if not self._settled and self._patience <= 0:
            self._settled = True
            warnings.warn(
                "gridplan was given thinking=True, but no completion has a mark that closes the "
                "thinking, so every reward is 0. Allow longer completions, or leave thinking out "
                "if the chat template does not open it or the trainer strips the mark.",
                stacklevel=3,
            )
