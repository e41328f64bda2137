"""Reading a dataset from the Hugging Face Hub. The client finds its own token."""

from collections.abc import Callable
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_download

from gridplan._errors import DatasetError


def pin(repo: str, revision: str | None) -> tuple[str, Callable[[str], Path]]:
    """The repo's name at one commit, and a function that downloads a file of that commit."""
    try:
        commit = HfApi().dataset_info(repo, revision=revision).sha
    except OSError as error:
        raise DatasetError(f"{repo} is no folder, and the Hub did not give it: {error}") from None

    def fetch(path: str) -> Path:
        return Path(hf_hub_download(repo, path, repo_type="dataset", revision=commit))

    return f"{repo}@{commit}", fetch
