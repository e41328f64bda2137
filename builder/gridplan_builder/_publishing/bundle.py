"""The files that make up a dataset: those that its manifest lists, and no others."""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from gridplan import DatasetError
from gridplan._data.dataset import MANIFEST, Source, read_manifest
from gridplan_builder._dataset.card import CARD, OUR_FILES
from gridplan_builder._dataset.card import card as card_text
from gridplan_builder._dataset.imported import is_imported

Manifest = dict[str, Any]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    small_files: dict[str, bytes]
    """Every listed file but the shards, which stay on disk."""
    notes: tuple[str, ...] = ()

    def content(self, path: str) -> bytes | Path:
        if path == MANIFEST:
            return json.dumps(self.manifest, indent=1).encode() + b"\n"
        return self.small_files.get(path, self.folder / path)

    def size(self, path: str) -> int:
        content = self.content(path)
        return len(content) if isinstance(content, bytes) else content.stat().st_size


def listed_files(manifest: Manifest) -> dict[str, str]:
    """Each path that a manifest lists, with its SHA-256."""
    entries = (entry for splits in manifest["subsets"].values() for entry in splits.values())
    shards = {shard["path"]: shard["sha256"] for entry in entries for shard in entry["shards"]}
    return shards | dict(manifest["files"])


def read_bundle(source: Source) -> Bundle:
    """The files of a folder that has just been verified."""
    folder = source.fetch(MANIFEST).parent
    small_files = {path: source.fetch(path).read_bytes() for path in source.manifest["files"]}
    if read_manifest(folder / MANIFEST, source.label) != source.manifest:
        raise DatasetError(f"{folder} was rebuilt while it was being verified; publish it again")
    if CARD not in small_files:
        raise DatasetError(
            f"{folder} has no {CARD}, which load_dataset needs; "
            "publish a folder that `gridplan build` or `gridplan import` wrote"
        )
    if is_imported(source.manifest) and "LICENSE" in small_files:
        return _without_our_licence(source, folder, small_files)
    return _bundle(folder, source.manifest, small_files)


def _without_our_licence(source: Source, folder: Path, small_files: dict[str, bytes]) -> Bundle:
    """An import by the first release holds gridplan's licence, as if it were the data's."""
    marks = source.manifest["files"]
    if sha256(small_files[CARD]).hexdigest() == marks[CARD]:
        dropped: tuple[str, ...] = OUR_FILES
        card = card_text(source).encode()
        remedy = (
            "The card is written anew and states none; import again with --license to give one."
        )
    else:
        dropped, card = ("LICENSE", "NOTICE"), small_files[CARD]
        remedy = f"You edited {CARD}, which goes as it is: check the licence that it states."
    kept = {path: content for path, content in small_files.items() if path not in dropped}
    manifest = source.manifest | {"files": {path: marks[path] for path in kept}}
    note = f"LICENSE and NOTICE are gridplan's, not your data's, and stay behind. {remedy}"
    return replace(_bundle(folder, manifest, kept | {CARD: card}), notes=(note,))


def reuse_published_shards(
    bundle: Bundle, previous: Manifest, has_file: Callable[[str, str], bool]
) -> Bundle:
    """`bundle`, naming the published shards wherever they have the same rows.

    Parquet's bytes vary with pyarrow's version, and a rebuild of the same rows is no change.
    `has_file(path, sha256)` says whether a published file is still as it was.
    """
    manifest, card = deepcopy(bundle.manifest), bundle.small_files[CARD]
    for subset, splits in manifest["subsets"].items():
        for split, entry in splits.items():
            old = previous["subsets"].get(subset, {}).get(split)
            if (
                old
                and (old["digest"], len(old["shards"])) == (entry["digest"], len(entry["shards"]))
                and all(has_file(shard["path"], shard["sha256"]) for shard in old["shards"])
            ):
                for mine, theirs in zip(entry["shards"], old["shards"], strict=True):
                    card = card.replace(mine["path"].encode(), theirs["path"].encode())
                entry["shards"] = old["shards"]
    reused = _bundle(bundle.folder, manifest, bundle.small_files | {CARD: card})
    if reused.manifest | {"generator": previous["generator"]} == previous:
        return Bundle(reused.folder, previous, reused.small_files)
    return reused


def _bundle(folder: Path, manifest: Manifest, small_files: dict[str, bytes]) -> Bundle:
    """Records the card as it is sent: its owner may have edited it since the build."""
    files = manifest["files"] | {CARD: sha256(small_files[CARD]).hexdigest()}
    return Bundle(folder, manifest | {"files": files}, small_files)
