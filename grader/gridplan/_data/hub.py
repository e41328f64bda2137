"""Calling the Hugging Face Hub with retries, and reading a dataset from it.

Error messages never contain the token. The client is slow to import, so load this on use.
"""

import logging
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub as hub
import tenacity
from huggingface_hub import constants, errors, get_token

from gridplan._errors import DatasetError, GridplanError

FIRST_WAIT_SECONDS = 0.5
MAX_RETRIES = 4
MAX_SECONDS_WAITED = 120
TOKEN_REMEDY = "set HF_TOKEN or run `hf auth login`"
COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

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


def pin(repo: str, revision: str | None) -> tuple[str, Callable[[str], Path]]:
    """The repo's name at one commit, and a function that downloads a file of that commit.

    A commit needs no looking up, so its cached files are read without the network.
    The client finds its own token.
    """
    commit = revision or ""
    if not COMMIT.fullmatch(commit):
        info = partial(hub.HfApi().dataset_info, repo, revision=revision, expand=["sha"])
        look_up = partial(info, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        commit = str(_ask(repo, revision, None, look_up).sha)

    def fetch(path: str) -> Path:
        cached = hub.try_to_load_from_cache(repo, path, revision=commit, repo_type="dataset")
        if isinstance(cached, str):
            return Path(cached)
        return _ask(repo, commit, path, partial(_download, repo, commit, path))

    return f"{repo}@{commit}", fetch


def _download(repo: str, commit: str, path: str) -> Path:
    # This fails fast if the Hub is down. A download would wait minutes, and then hide the cause.
    url = hub.hf_hub_url(repo, path, repo_type="dataset", revision=commit)
    hub.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    return Path(hub.hf_hub_download(repo, path, repo_type="dataset", revision=commit))


def _ask(repo: str, revision: str | None, path: str | None, call: Callable[[], T]) -> T:
    def explain(error: BaseException) -> str | None:
        if isinstance(error, errors.HFValidationError):
            return f"it is neither a folder nor a valid Hub name. {error}"
        if isinstance(error, errors.OfflineModeIsEnabled):
            if path:
                return f"HF_HUB_OFFLINE is set and {path} is not in the cache; unset it for one run"
            remedy = f"unset it, or name a commit that is in the cache, as {repo}@COMMIT"
            return f"it is not a folder, and HF_HUB_OFFLINE is set; {remedy}"
        if isinstance(error, errors.GatedRepoError):
            return f"the dataset is gated; ask for access on its page, and {TOKEN_REMEDY}"
        if isinstance(error, errors.RepositoryNotFoundError):
            cause = "it is not a folder, and the Hub shows no such dataset"
            hint = "the token in use is not valid or may not read it" if token() else TOKEN_REMEDY
            return f"{cause}; check the name. If it is private, {hint}"
        if isinstance(error, errors.RevisionNotFoundError):
            return "the dataset has no such tag, branch or commit; check the part after the @"
        if isinstance(error, errors.RemoteEntryNotFoundError):
            return f"it has no {path}; upload the dataset with `gridplan publish`"
        return None

    return retried(f"{repo}@{revision}" if revision else repo, call, explain)
