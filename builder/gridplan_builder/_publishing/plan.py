"""What publishing would change in a repo, and the cases in which it refuses."""

from collections.abc import Iterator
from dataclasses import dataclass

from gridplan import DatasetError
from gridplan._data.dataset import MANIFEST
from gridplan_builder._dataset.card import CARD
from gridplan_builder._publishing.bundle import (
    Bundle,
    Manifest,
    listed_files,
    reuse_published_shards,
)
from gridplan_builder._publishing.remote import Remote
from gridplan_builder._publishing.target import Target


@dataclass(frozen=True)
class Plan:
    bundle: Bundle
    head: str | None
    """The commit that the changes apply to; `None` when the repo has to be made."""
    private: bool
    add: list[str]
    replace: list[str]
    delete: list[str]
    new_tag: str | None
    notes: list[str]

    @property
    def changes(self) -> tuple[list[str], list[str], list[str]]:
        return self.add, self.replace, self.delete


def make_plan(bundle: Bundle, remote: Remote, target: Target) -> Plan:
    private = _is_private(bundle, remote, target)
    previous, notes = remote.manifest(), list(bundle.notes)
    if previous:
        bundle = reuse_published_shards(bundle, previous, remote.has_file)
    before, after = listed_files(previous) if previous else {}, listed_files(bundle.manifest)
    notes += _notes_on_dropped_splits(previous, bundle.manifest) if previous else []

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
        conflicts += [] if previous else [MANIFEST]
    if conflicts and not target.overwrite:
        raise DatasetError(_conflict_message(target.repo, conflicts, before))

    stale = [path for path in before if path in remote.files and path not in (*after, MANIFEST)]
    delete = [path for path in stale if untouched(path)]
    notes += [f"{path} was edited on the Hub, and stays." for path in stale if path not in delete]
    new_tag = _new_tag(remote, target.tag, changing=bool(add or replace or delete))
    return Plan(bundle, remote.head, private, add, replace, delete, new_tag, notes)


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
    gone = [
        f"{subset}/{split}"
        for subset, splits in previous["subsets"].items()
        for split in splits
        if split not in manifest["subsets"].get(subset, ())
    ]
    if gone:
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
