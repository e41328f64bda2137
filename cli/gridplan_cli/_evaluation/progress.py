"""Counts of a run's finished rollouts, and whether to start more."""

import asyncio
from dataclasses import dataclass, field

from gridplan._grading.completions import ServerError
from gridplan_cli._evaluation.endpoint import REQUEST_ERRORS

MAX_ERRORS_IN_A_ROW = 16


class Halt(ServerError):
    """An error that every further request would get too, so the run stops."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message, status, permanent=True)


@dataclass
class RunProgress:
    done: int = 0
    replies: int = 0
    errors: int = 0
    timeouts: int = 0
    errors_in_a_row: int = 0
    halted: bool = False
    error: ServerError | None = None
    _running: int = 0
    _ended: asyncio.Event = field(default_factory=asyncio.Event)

    async def may_start(self) -> bool:
        """Errors arrive sooner than replies, so it waits for running rollouts before giving up."""
        while self.errors_in_a_row >= MAX_ERRORS_IN_A_ROW and self._running and not self.halted:
            self._ended.clear()
            await self._ended.wait()
        return self.errors_in_a_row < MAX_ERRORS_IN_A_ROW and not self.halted

    def started(self) -> None:
        self._running += 1

    def ended(self, error: ServerError | TimeoutError | None) -> None:
        self.done += 1
        self._running -= 1
        self._ended.set()
        if error is None:
            self.replies += 1
            self.errors_in_a_row = 0
        elif isinstance(error, TimeoutError):
            self.timeouts += 1
        else:
            self.errors += 1
            if not self.halted:
                self.error = error
                self.halted = isinstance(error, Halt)
            # Once the server has replied at all, such an error is about this request alone.
            if not (self.replies and (error.permanent or error.status in REQUEST_ERRORS)):
                self.errors_in_a_row += 1
