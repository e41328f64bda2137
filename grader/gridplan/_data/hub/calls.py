"""Calling the Hub with retries. Error messages never contain the token."""

import logging
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import tenacity
from huggingface_hub import errors, get_token

from gridplan._errors import DatasetError, GridplanError

FIRST_WAIT_SECONDS = 0.5
MAX_RETRIES = 4
MAX_SECONDS_WAITED = 120
TOKEN_REMEDY = "set HF_TOKEN or run `hf auth login`"

T = TypeVar("T")

_log = logging.getLogger("gridplan")


def token() -> str | None:
    found = get_token()
    # The HTTP library would quote an invalid token in its own error message.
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


def retried(label: str, call: Callable[[], T], explain: Callable[[BaseException], str | None]) -> T:
    """The result of `call`, which is retried while the Hub is busy, failing or unreachable.

    A final failure is a `DatasetError`. `explain` may supply its message.
    """
    secret = token()

    def announce(state: Any) -> None:
        failure = _failure(_network_cause(state.outcome.exception()))
        _log.warning("%s: %s; trying again in %g s", label, failure, state.upcoming_sleep)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_worth_retrying),
        wait=_wait,
        stop=_should_stop,
        before_sleep=announce,
        sleep=time.sleep,
        reraise=True,
    )
    try:
        return retrying(call)
    except GridplanError:
        raise
    # The client raises a dozen unrelated types, some of them from compiled code.
    except Exception as error:
        cause = _network_cause(error)
        if _is_worth_retrying(error):
            message = f"{_failure(cause)}; {_retry_advice(cause)}"
        else:
            message = explain(cause) or _refusal(cause)
    # Raised outside the handler, because the client's error in a traceback may quote the token.
    raise DatasetError(f"{label}: {message.replace(secret, '[token]') if secret else message}")


def _is_worth_retrying(error: BaseException) -> bool:
    if isinstance(error, GridplanError) or not isinstance(error, Exception):
        return False
    cause = _network_cause(error)
    return is_lost(cause) or is_transient(status_of(cause))


def _wait(state: Any) -> float:
    backoff = tenacity.wait_exponential(FIRST_WAIT_SECONDS)(state)
    return max(backoff, _asked_wait(_network_cause(state.outcome.exception())))


def _should_stop(state: tenacity.RetryCallState) -> bool:
    waited = state.idle_for + state.upcoming_sleep
    return state.attempt_number > MAX_RETRIES or waited > MAX_SECONDS_WAITED


def _network_cause(error: BaseException) -> BaseException:
    """The HTTP or connection error behind `error`, or else `error` itself."""
    cause: BaseException | None = error
    while cause and not (status_of(cause) or is_lost(cause)):
        cause = cause.__cause__
    return cause or error


def is_lost(error: BaseException) -> bool:
    # Types are matched by name, since each major version of the client uses another HTTP library.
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


def _retry_advice(error: BaseException) -> str:
    if status_of(error):
        asked = _asked_wait(error)
        return f"try again in {asked:,.0f} s, as it asks" if asked else "try again later"
    return f"{error}. Check the name, the network and HF_ENDPOINT, and try again"


def _refusal(error: BaseException) -> str:
    status = status_of(error)
    reason = getattr(error, "server_message", None) or "no reason given"
    if status == 401:
        problem = "refused the token" if token() else "needs a token"
        return f"the Hub {problem} (401: {reason}); {TOKEN_REMEDY}"
    if status == 403:
        return (
            f"the Hub refused permission (403: {reason}); check the owner's name and the token's "
            "rights, which must include writing in order to publish"
        )
    if status:
        return f"the Hub refused the request ({status}: {reason})"
    return f"the Hub's client failed with {type(error).__name__}: {error}"
