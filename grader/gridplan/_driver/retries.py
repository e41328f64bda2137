"""The retry policy for model calls: which errors are retried, how often, and after what wait."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gridplan._grading.finishes import rejection_family
from gridplan._grading.responses import ServerError

T = TypeVar("T")

RETRIES = 3
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30.0
TRANSIENT_STATUSES = (408, 409, 429)


async def with_retries(call: Callable[[int], Awaitable[T]], retries: int = RETRIES) -> T:
    """Repeats `call` while it raises a transient `ServerError`. It gets the retry's number."""
    for retry in range(retries):
        try:
            return await call(retry)
        except ServerError as error:
            if not is_transient(error):
                raise
            await wait_after(error, retry)
    return await call(retries)


def is_transient(error: ServerError) -> bool:
    if error.permanent:
        return False
    if (family := rejection_family(error.status, str(error))) not in (None, "setup"):
        return family == "load"
    status = error.status or 500
    return status >= 500 or status in TRANSIENT_STATUSES


async def wait_after(error: ServerError, retry: int) -> None:
    await asyncio.sleep(backoff(retry) if error.retry_after is None else error.retry_after)


def backoff(retry: int) -> float:
    """Seconds to wait. The jitter keeps requests that failed together from retrying together."""
    return min(FIRST_WAIT_SECONDS * 2.0**retry, LONGEST_WAIT_SECONDS) * random.uniform(0.75, 1.25)
