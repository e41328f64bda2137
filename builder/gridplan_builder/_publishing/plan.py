"""A dataset's repo on the Hub, what publishing would change there, and whether it may."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, errors, get_session
from huggingface_hub.utils import HFValidationError, validate_repo_id  # type: ignore[attr-defined]

from gridplan import DatasetError, GridplanError
from gridplan._data.dataset import (
    MANIFEST,
    MAX_MANIFEST_BYTES,
    Source,
    file_hash,
    listed_files,
    read_manifest,
    split_entries,
)
from gridplan._data.hub import COMMIT, is_lost, is_transient, status_of
from gridplan_builder._dataset.card import CARD
from gridplan_schema._validation import brief
from .bundle import Bundle, Manifest, reuse_published_shards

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


_TAG = re.compile(r"(?!.*\.\.)\w[\w.-]{0,99}(?<!\.)(?<!\.lock)", re.ASCII)


@dataclass(frozen=True)
class Target:
    repo: str
    public: bool = False
    tag: str | None = None
    overwrite: bool = False


def check_target(source: Source, target: Target) -> None:
    """The checks that need no network."""
    if not _is_repo_name(target.repo):
        raise GridplanError(
            f"{brief(target.repo)} is not a repo's name; write OWNER/NAME in letters, digits, "
            "'-', '_' and '.', and give a tag with --tag"
        )
    tag = target.tag
    if tag is not None and (not _TAG.fullmatch(tag) or COMMIT.fullmatch(tag) or tag == "main"):
        raise GridplanError(
            f"{brief(tag)} cannot be a tag; use up to 100 letters, digits, '-', '_' and '.', as in "
            "v1.0, and not the name of a branch or a commit"
        )
    if target.public and source.manifest["private"]:
        raise GridplanError(
            f"{source.label} holds a held-out split, which must stay private; leave out --public"
        )


def _is_repo_name(repo: str) -> bool:
    try:
        validate_repo_id(repo)
    except HFValidationError:
        return False
    return "/" in repo and repo.isascii()


@dataclass(frozen=True)
class UploadPlan:
    bundle: Bundle
    head: str | None
    """The commit that the changes apply to. `None` if the repo must be created."""
    private: bool
    changes: dict[str, list[str]]
    """The paths to `add`, `replace` and `delete`."""
    new_tag: str | None
    notes: list[str]

    @property
    def changes_files(self) -> bool:
        return any(self.changes.values())


def make_plan(bundle: Bundle, remote: Remote, target: Target) -> UploadPlan:
    private = _is_private(bundle, remote, target)
    previous = remote.manifest()
    notes = list(bundle.notes)
    if previous:
        bundle = reuse_published_shards(bundle, previous, remote.has_file)
        notes += _notes_on_dropped_splits(previous, bundle.manifest)
    before = listed_files(previous) if previous else {}
    after = listed_files(bundle.manifest)

    def untouched(path: str) -> bool:
        return path in before and remote.has_file(path, before[path])

    add = [path for path in (*after, MANIFEST) if path not in remote.files]
    replace = [
        path
        for path, sha256 in after.items()
        if path in remote.files and not remote.has_file(path, sha256, bundle.content(path))
    ]
    if CARD in replace and before.get(CARD) == after[CARD] and not target.overwrite:
        replace.remove(CARD)
        notes.append(f"{CARD} was edited on the Hub, and stays as it is there.")
    conflicts = [path for path in replace if not untouched(path)]
    if MANIFEST in remote.files and previous != bundle.manifest:
        replace.append(MANIFEST)
        if not previous:
            conflicts.append(MANIFEST)
    if conflicts and not target.overwrite:
        raise DatasetError(_conflict_message(target.repo, conflicts, before))

    stale = [path for path in before if path in remote.files and path not in (*after, MANIFEST)]
    delete = [path for path in stale if untouched(path)]
    notes += [f"{path} was edited on the Hub, and stays." for path in stale if path not in delete]
    changes = {"add": add, "replace": replace, "delete": delete}
    new_tag = _new_tag(remote, target.tag, changing=any(changes.values()))
    return UploadPlan(bundle, remote.head, private, changes, new_tag, notes)


def _is_private(bundle: Bundle, remote: Remote, target: Target) -> bool:
    if remote.head is None:
        return not target.public
    if bundle.manifest["private"] and not remote.private:
        raise DatasetError(
            f"{target.repo} is public, and {bundle.folder} holds a held-out split; "
            "publish it to a private repo, or under a new name"
        )
    if target.public and remote.private:
        raise DatasetError(
            f"{target.repo} exists and is private, and --public applies only to a new repo; leave "
            "it out, or open the repo in its settings, which shows its whole history too"
        )
    return remote.private


def _notes_on_dropped_splits(previous: Manifest, manifest: Manifest) -> Iterator[str]:
    kept = split_entries(manifest)
    if gone := ["/".join(split) for split in split_entries(previous) if split not in kept]:
        yield f"These splits are in the last release and not in this one: {', '.join(gone)}."
    if previous["private"] and not manifest["private"]:
        yield "The repo's history keeps a held-out split, so never make the repo public."


def _conflict_message(repo: str, conflicts: list[str], before: dict[str, str]) -> str:
    def reason(path: str) -> str:
        if path == MANIFEST:
            return "is not a manifest that this gridplan can read"
        return "was edited on the Hub" if path in before else "was not published by gridplan"

    lines = "".join(f"\n  {path} {reason(path)}" for path in conflicts)
    return (
        f"publishing would overwrite other people's work in {repo}:{lines}\n"
        "Choose another repo, or copy what you want to keep and pass --overwrite"
    )


def _new_tag(remote: Remote, tag: str | None, changing: bool) -> str | None:
    if tag is None or (commit := remote.tagged(tag)) is None:
        return tag
    if changing or commit != remote.head:
        raise DatasetError(
            f"the tag {tag} of {remote.repo} is on another commit, {commit}, and results that cite "
            "it rely on that; choose a new --tag, or delete the tag on the Hub first"
        )
    return None
