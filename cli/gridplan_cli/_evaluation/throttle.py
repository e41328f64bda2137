"""How many requests a server gets at once: halved when it objects, and regained one by one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic


class Throttle:
    def __init__(self, most: int) -> None:
        self._most, self._limit, self._active = most, float(most), 0
        self._turn, self._freed = asyncio.Lock(), asyncio.Event()
        self._slowed = self._resume = 0.0
        self.objections = 0
        """How often the run has been slowed since a request last succeeded."""

    @property
    def limit(self) -> int:
        return int(self._limit)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[float]:
        """Waits in order of arrival, and gives the time at which the request may start."""
        async with self._turn:
            while (pause := self._resume - monotonic()) > 0 or self._active >= self.limit:
                self._freed.clear()
                await (asyncio.sleep(pause) if pause > 0 else self._freed.wait())
            self._active += 1
        try:
            yield monotonic()
        finally:
            self._active -= 1
            self._freed.set()

    def succeeded(self) -> None:
        self._limit, self.objections = min(self._most, self._limit + 1 / self._limit), 0

    def slow_down(self, started: float, seconds: float) -> None:
        """Requests that were already under way at the last objection do not count as another."""
        now = monotonic()
        self._resume = max(self._resume, now + seconds)
        if started >= self._slowed:
            self._limit, self._slowed = max(1.0, self._limit / 2), now
            self.objections += 1
