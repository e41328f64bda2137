"""A limit on concurrent requests. It halves on a rate limit, and then grows by one at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic


class Throttle:
    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._active = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._slowed = self._resume = 0.0
        self.rate_limit_count = 0
        """How often the run has been slowed since a request last succeeded."""

    @property
    def limit(self) -> int:
        return int(self._limit)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[float]:
        """Waits in order of arrival, and gives the time at which the request may start."""
        async with self._queue:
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
        self._limit = min(self._most, self._limit + 1 / self._limit)
        self.rate_limit_count = 0

    def slow_down(self, started: float, seconds: float) -> None:
        """A request that started before the last slowdown does not cause another."""
        now = monotonic()
        self._resume = max(self._resume, now + seconds)
        if started >= self._slowed:
            self._limit = max(1.0, self._limit / 2)
            self._slowed = now
            self.rate_limit_count += 1
