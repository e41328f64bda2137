"""Reading a dataset from the Hugging Face Hub. The client finds its own token."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import huggingface_hub as hub
from huggingface_hub import constants, errors

from gridplan._data.hub.calls import TOKEN_REMEDY, retried, token

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

T = TypeVar("T")


def pin(repo: str, revision: str | None) -> tuple[str, Callable[[str], Path]]:
    """The repo's name at one commit, and a function that downloads a file of that commit.

    A commit needs no looking up, so its cached files are read without the network.
    """
    if revision is None or not COMMIT.fullmatch(revision):
        info = partial(hub.HfApi().dataset_info, repo, revision=revision, expand=["sha"])
        look_up = partial(info, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        revision = str(_ask(repo, revision, None, look_up).sha)
    commit = revision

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
