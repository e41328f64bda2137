"""Calling the Hub: which failures are tried again, and how the rest are told without the token."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from huggingface_hub import errors, get_token

from gridplan._errors import DatasetError, GridplanError

WAITS = (0.5, 1.0, 2.0, 4.0)
MAX_SECONDS_WAITED = 120
TOKEN_REMEDY = "set HF_TOKEN or run `hf auth login`"

T = TypeVar("T")

_log = logging.getLogger("gridplan")


def token() -> str | None:
    found = get_token()
    # The HTTP library would quote a token that is no legal header in its own error.
    if found and not re.fullmatch(r"[!-~]+", found):
        raise DatasetError(
            "the Hub token holds a space or a character outside ASCII; copy it again, and "
            + TOKEN_REMEDY
        )
    return found


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def status_of(error: BaseException) -> int:
    """The HTTP status that `error` carries, or 0."""
    return getattr(getattr(error, "response", None), "status_code", 0)


def retried(
    label: str,
    call: Callable[[], T],
    explain: Callable[[BaseException], str | None] = lambda error: None,
) -> T:
    """The result of `call`, which runs again after a busy, broken or silent Hub, within bounds.

    Any other failure is a `DatasetError`, in the words of `explain` if it has some.
    """
    secret, waits, waited = token(), iter(WAITS), 0.0
    while True:
        try:
            return call()
        except GridplanError:
            raise
        # The client raises a dozen unrelated types, some of them from compiled code.
        except Exception as error:
            cause = next(filter(_is_from_network, _causes(error)), error)
        if not (is_lost(cause) or is_transient(status_of(cause))):
            message = explain(cause) or _refusal(cause)
            break
        wait, asked = next(waits, None), _asked_wait(cause)
        if wait is None or waited + max(wait, asked) > MAX_SECONDS_WAITED:
            message = f"{_failure(cause)}; {_later(cause, asked)}"
            break
        wait = max(wait, asked)
        _log.warning("%s: %s; trying again in %g s", label, _failure(cause), wait)
        time.sleep(wait)
        waited += wait
    raise DatasetError(f"{label}: {message.replace(secret, '[token]') if secret else message}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _is_from_network(error: BaseException) -> bool:
    return bool(status_of(error)) or is_lost(error)


def is_lost(error: BaseException) -> bool:
    # By name, since the client's HTTP library is another one in each of its major versions.
    names = {each.__name__ for each in type(error).__mro__}
    lost = names & {"TransportError", "ConnectionError", "TimeoutError"}
    return bool(lost) and not isinstance(error, errors.OfflineModeIsEnabled)


def _asked_wait(error: Any) -> float:
    headers = error.response.headers if status_of(error) else {}
    found = re.fullmatch(r"(\d+)", headers.get("retry-after", "")) or re.search(
        r"\br=0;\s*t=(\d+)", headers.get("ratelimit", "")
    )
    return float(found[1]) if found else 0.0


def _failure(error: BaseException) -> str:
    if status := status_of(error):
        return f"the Hub answered {status}"
    return f"the Hub did not answer ({type(error).__name__})"


def _later(error: BaseException, asked: float) -> str:
    if status_of(error):
        return f"try again in {asked:,.0f} s, as it asks" if asked else "try again later"
    return f"{error}. Check the name, the network and HF_ENDPOINT, and try again"


def _refusal(error: BaseException) -> str:
    status, said = status_of(error), getattr(error, "server_message", None) or "no reason given"
    if status == 401:
        problem = "refused the token" if token() else "needs a token"
        return f"the Hub {problem} (401: {said}); {TOKEN_REMEDY}"
    if status == 403:
        return (
            f"the Hub refused permission (403: {said}); check the owner's name and the token's "
            "rights, which must include writing in order to publish"
        )
    if status:
        return f"the Hub refused the request ({status}: {said})"
    return f"the Hub's client failed with {type(error).__name__}: {error}"
