"""Connections to verifiers' interception servers. A new one costs a tenth of a rollout."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp

_sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}
_holders: Counter[asyncio.AbstractEventLoop] = Counter()


@asynccontextmanager
async def shared_session() -> AsyncIterator[aiohttp.ClientSession]:
    """The running loop's session, open while anyone holds it. A harness lasts only one rollout."""
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        # verifiers bounds both the number of calls and their time.
        _sessions[loop] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
    _holders[loop] += 1
    try:
        yield _sessions[loop]
    finally:
        _holders[loop] -= 1
        if not _holders[loop]:
            del _holders[loop]
            await _sessions.pop(loop).close()
