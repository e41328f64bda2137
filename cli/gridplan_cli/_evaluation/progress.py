"""What a run's rollouts have come to, and whether it is worth starting more."""

import asyncio
from dataclasses import dataclass, field

from gridplan._grading.completions import ServerError
from gridplan_cli._evaluation.endpoint import REQUEST_FAULTS

MAX_STREAK = 16


class Halt(ServerError):
    """No other request would fare better."""


@dataclass
class Progress:
    done: int = 0
    replies: int = 0
    errors: int = 0
    timeouts: int = 0
    streak: int = 0
    """How many of the latest rollouts the server failed in a row."""
    halted: bool = False
    fault: ServerError | None = None
    _running: int = 0
    _ended: asyncio.Event = field(default_factory=asyncio.Event)

    async def may_start(self) -> bool:
        """Refusals come sooner than replies, so a streak waits for the rollouts still under way."""
        while self.streak >= MAX_STREAK and self._running and not self.halted:
            self._ended.clear()
            await self._ended.wait()
        return self.streak < MAX_STREAK and not self.halted

    def started(self) -> None:
        self._running += 1

    def ended(self, fault: ServerError | TimeoutError | None) -> None:
        self.done, self._running = self.done + 1, self._running - 1
        self._ended.set()
        if fault is None:
            self.replies, self.streak = self.replies + 1, 0
        elif isinstance(fault, TimeoutError):
            self.timeouts += 1
        else:
            self.errors, self.fault = self.errors + 1, self.fault if self.halted else fault
            self.halted |= isinstance(fault, Halt)
            # A server that has replied at all refuses such a request for its own sake.
            self.streak += not (self.replies and (fault.lasting or fault.status in REQUEST_FAULTS))
