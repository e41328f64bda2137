"""Where a dataset is published, what would change there, and when publishing is refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from huggingface_hub.utils import HFValidationError, validate_repo_id  # type: ignore[attr-defined]

from gridplan import DatasetError, GridplanError
from gridplan._data.dataset import MANIFEST, Source, listed_files, split_entries
from gridplan._data.hub.download import COMMIT
from gridplan_builder._dataset.card import CARD
from gridplan_builder._publishing.bundle import Bundle, Manifest, reuse_published_shards
from gridplan_builder._publishing.remote import Remote
from gridplan_schema._validation import brief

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
    add: list[str]
    replace: list[str]
    delete: list[str]
    new_tag: str | None
    notes: list[str]

    @property
    def changes(self) -> dict[str, list[str]]:
        return {"add": self.add, "replace": self.replace, "delete": self.delete}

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
    new_tag = _new_tag(remote, target.tag, changing=bool(add or replace or delete))
    return UploadPlan(bundle, remote.head, private, add, replace, delete, new_tag, notes)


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
