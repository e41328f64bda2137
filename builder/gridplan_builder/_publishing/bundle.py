"""The files that make up a dataset: those that its manifest lists, and no others."""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from gridplan import DatasetError
from gridplan._data.dataset import MANIFEST, Source, read_manifest, split_entries
from gridplan_builder._dataset.card import CARD, OUR_FILES, is_imported
from gridplan_builder._dataset.card import card as card_text

Manifest = dict[str, Any]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    small_files: dict[str, bytes]
    """The content of every listed file except the shards, which stay on disk."""
    notes: tuple[str, ...] = ()

    def content(self, path: str) -> bytes | Path:
        if path == MANIFEST:
            return json.dumps(self.manifest, indent=1).encode() + b"\n"
        return self.small_files.get(path, self.folder / path)

    def size(self, path: str) -> int:
        content = self.content(path)
        return len(content) if isinstance(content, bytes) else content.stat().st_size

    def with_card(self, card: bytes) -> "Bundle":
        manifest = deepcopy(self.manifest)
        manifest["files"][CARD] = sha256(card).hexdigest()
        return replace(self, manifest=manifest, small_files=self.small_files | {CARD: card})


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
    bundle = Bundle(folder, source.manifest, small_files)
    if is_imported(source.manifest) and "LICENSE" in small_files:
        return _without_our_licence(source, bundle)
    # The owner may have edited the card since the build, so its hash is taken again.
    return bundle.with_card(small_files[CARD])


def _without_our_licence(source: Source, bundle: Bundle) -> Bundle:
    """Earlier versions put gridplan's licence into imported datasets, as if it were the data's."""
    hashes, card = bundle.manifest["files"], bundle.small_files[CARD]
    dropped: tuple[str, ...] = ("LICENSE", "NOTICE")
    remedy = f"You edited {CARD}, so it is uploaded as it is: check the licence that it states."
    if sha256(card).hexdigest() == hashes[CARD]:
        dropped, card = OUR_FILES, card_text(source).encode()
        remedy = "The card is rewritten and states none; import again with --license to give one."
    kept = {path: digest for path, digest in hashes.items() if path not in dropped}
    note = f"LICENSE and NOTICE are gridplan's, not your data's, and stay behind. {remedy}"
    manifest = bundle.manifest | {"files": kept}
    return replace(bundle, manifest=manifest, notes=(note,)).with_card(card)


def reuse_published_shards(
    bundle: Bundle, previous: Manifest, has_file: Callable[[str, str], bool]
) -> Bundle:
    """`bundle`, with the published shards in place of its own wherever the rows are the same.

    Parquet's bytes vary with pyarrow's version, so unchanged rows would be uploaded again.
    `has_file(path, sha256)` says whether a published file is still as it was.
    """
    manifest, card = deepcopy(bundle.manifest), bundle.small_files[CARD]
    published = split_entries(previous)
    for split, entry in split_entries(manifest).items():
        old = published.get(split, {})
        if old.get("digest") != entry["digest"] or len(old["shards"]) != len(entry["shards"]):
            continue
        if all(has_file(shard["path"], shard["sha256"]) for shard in old["shards"]):
            for mine, theirs in zip(entry["shards"], old["shards"], strict=True):
                card = card.replace(mine["path"].encode(), theirs["path"].encode())
            entry["shards"] = old["shards"]
    reused = replace(bundle, manifest=manifest).with_card(card)
    # A newer version of gridplan alone is not a reason to publish again.
    if reused.manifest | {"generator": previous["generator"]} == previous:
        return replace(reused, manifest=previous)
    return reused
