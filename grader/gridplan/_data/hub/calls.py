"""Calling the Hub: which failures are tried again, and how the rest are told without the token."""

import logging
import re
import time
from collections.abc import Callable, Iterator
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
    secret = token()

    def announce(state: tenacity.RetryCallState) -> None:
        failure = _failure(_cause_of(state))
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
            message = f"{_failure(cause)}; {_later(cause, _asked_wait(cause))}"
        else:
            message = explain(cause) or _refusal(cause)
    # Raised out here, so that no traceback shows the client's error, which may quote the token.
    raise DatasetError(f"{label}: {message.replace(secret, '[token]') if secret else message}")


def _is_worth_retrying(error: BaseException) -> bool:
    if isinstance(error, GridplanError) or not isinstance(error, Exception):
        return False
    cause = _network_cause(error)
    return is_lost(cause) or is_transient(status_of(cause))


def _wait(state: tenacity.RetryCallState) -> float:
    usual = tenacity.wait_exponential(FIRST_WAIT_SECONDS)(state)
    return max(usual, _asked_wait(_cause_of(state)))


def _should_stop(state: tenacity.RetryCallState) -> bool:
    waited = state.idle_for + state.upcoming_sleep
    return state.attempt_number > MAX_RETRIES or waited > MAX_SECONDS_WAITED


def _cause_of(state: Any) -> BaseException:
    return _network_cause(state.outcome.exception())


def _network_cause(error: BaseException) -> BaseException:
    return next((each for each in _causes(error) if status_of(each) or is_lost(each)), error)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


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
