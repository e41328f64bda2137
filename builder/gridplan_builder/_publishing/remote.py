"""A dataset's repo on the Hub at one commit, and the limits on requests to it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, errors, get_session

from gridplan import DatasetError
from gridplan._data.dataset import MANIFEST, MAX_MANIFEST_BYTES, file_hash, read_manifest
from gridplan._data.hub.calls import is_lost, is_transient, status_of
from gridplan_builder._publishing.bundle import Manifest

TIMEOUT_SECONDS = 60.0


@dataclass(frozen=True)
class Remote:
    api: HfApi
    repo: str
    head: str | None = None
    """The last commit of the main branch; `None` when there is no such repo."""
    private: bool = True
    files: dict[str, Any] = field(default_factory=dict)

    def has_file(self, path: str, sha256: str, content: bytes | Path | None = None) -> bool:
        """Whether the file has this hash. Given the `content`, nothing is ever downloaded."""
        if (file := self.files.get(path)) is None:
            return False
        if file.lfs:
            return bool(file.lfs.sha256 == sha256)
        if content is None:
            return file_hash(self._download(path)) == sha256
        data = content if isinstance(content, bytes) else content.read_bytes()
        algorithm = "sha256" if len(file.blob_id) == 64 else "sha1"
        blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
        return bool(blob.hexdigest() == file.blob_id)

    def manifest(self) -> Manifest | None:
        """The last release's manifest; `None` if there is none, or the file is someone else's."""
        if MANIFEST in self.files and self.files[MANIFEST].size <= MAX_MANIFEST_BYTES:
            with suppress(DatasetError):
                return read_manifest(self._download(MANIFEST), self.repo)
        return None

    def tagged(self, tag: str) -> str | None:
        """The commit that `tag` points to, if the tag exists."""
        if self.head is None:
            return None
        refs = self.api.list_repo_refs(self.repo, repo_type="dataset")
        if any(branch.name == tag for branch in refs.branches):
            raise DatasetError(f"{self.repo} has a branch named {tag}; choose another --tag")
        if not any(each.name == tag for each in refs.tags):
            return None
        # In git an annotated tag has a hash of its own, so ask what the name resolves to.
        return self.api.dataset_info(self.repo, revision=tag, timeout=TIMEOUT_SECONDS).sha

    def _download(self, path: str) -> Path:
        found = self.api.hf_hub_download(self.repo, path, repo_type="dataset", revision=self.head)
        return Path(found)


def read_remote(api: HfApi, repo: str) -> Remote:
    try:
        info = api.dataset_info(repo, files_metadata=True, timeout=TIMEOUT_SECONDS)
    except errors.RepositoryNotFoundError as error:
        # The client raises this type for a refused token and for a gated repo too.
        if isinstance(error, errors.GatedRepoError) or (api.token and status_of(error) == 401):
            raise
        return Remote(api, repo)
    files = {file.rfilename: file for file in info.siblings or ()}
    return Remote(api, repo, info.sha, info.private is True, files)


@contextmanager
def bounded_requests() -> Iterator[None]:
    """Gives every request a time limit, and makes a transient failure raise at once.

    By default the client has no timeout, and retries some requests without rereading the head.
    """
    # The library has one shared client, and no way to read back the factory that made it.
    client: Any = get_session()
    usual = client.timeout, client.send
    client.timeout, client.send = TIMEOUT_SECONDS, partial(_send_once, client.send)
    try:
        yield
    finally:
        client.timeout, client.send = usual


def _send_once(send: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Raises only types that the client's own retries do not catch."""
    try:
        response = send(*args, **options)
    except Exception as error:
        if is_lost(error):
            raise ConnectionError(f"{type(error).__name__}: {error}") from error
        raise
    if is_transient(response.status_code):
        response.close()
        response.raise_for_status()
    return response
