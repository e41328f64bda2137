"""Finding a built dataset and reading its rows, without holding a whole split in memory."""

import hashlib
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridplan._errors import DatasetError
from gridplan._grading.json_text import loads
from gridplan_schema._validation import first_error, unknown
from .damage import check_layout, checked_rows, count_mismatch, reading_shard
from .paths import real_path
from .slices import WHOLE, Slice
from .views import TEXT

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
RELEASE = Path(__file__).parent / "release"
MAX_MANIFEST_BYTES = 16 * 2**20
BATCH_ROWS = 512
BATCH_BYTES = 8 * 2**20

DatasetName = str | os.PathLike[str] | None

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?", re.ASCII)


@dataclass(frozen=True)
class Source:
    """An open dataset."""

    name: str | None
    """An absolute path, or a Hub name with its commit. Any process opens the same rows with it."""
    manifest: dict[str, Any]
    fetch: Callable[[str], Path]
    """Maps a path in the manifest to a local file, downloading it if necessary."""

    @property
    def label(self) -> str:
        return self.name or "the packaged release"

    @property
    def view(self) -> str:
        """The view that the prompts are in."""
        return str(self.manifest.get("view", TEXT))

    def splits(self) -> list[tuple[str, str]]:
        return list(split_entries(self.manifest))

    def entry(self, subset: str, split: str) -> dict[str, Any]:
        """The manifest's record of a split: `rows`, `digest`, `tiers` and `shards`."""
        subsets = self.manifest["subsets"]
        if subset not in subsets:
            raise DatasetError(f"{self.label}: {unknown('subset', subset, subsets)}")
        if split not in subsets[subset]:
            raise DatasetError(f"{self.label}: {unknown('split', split, subsets[subset])}")
        entry: dict[str, Any] = subsets[subset][split]
        return entry

    def shard(self, record: dict[str, Any]) -> Path:
        """A shard's file. Its hash is checked, so that a logged digest describes the rows read."""
        path = self.fetch(record["path"])
        if not real_path(path).is_file() or file_hash(path) != record["sha256"]:
            raise DatasetError(
                f"{self.label}: {record['path']} is missing or differs from the manifest; "
                "run `gridplan verify` on it, or build it again"
            )
        with reading_shard(self.label, record["path"]):
            check_layout(path, self.view, record["rows"])
        return path

    @contextmanager
    def _parquet(self, record: dict[str, Any]) -> Iterator[Any]:
        import pyarrow.parquet as pq

        with reading_shard(self.label, record["path"]), pq.ParquetFile(self.shard(record)) as file:
            yield file

    def positions(self, subset: str, split: str, part: Slice) -> Any:
        """The indices of a slice's rows, as an array. Raises `DatasetError` if there are none."""
        import pyarrow as pa
        import pyarrow.compute as pc

        entry = self.entry(subset, split)
        where = f"{self.label}: {subset}/{split}"
        for tier in part.tiers or ():
            if tier not in entry["tiers"]:
                raise DatasetError(f"{where}: {unknown('tier', tier, entry['tiers'])}")
        masks, levels = [], set()
        for record in entry["shards"]:
            with self._parquet(record) as file:
                labels = checked_rows(file.read(["tier", "difficulty"]))
            masks += part.mask(labels).chunks
            own = labels["difficulty"].filter(Slice(part.tiers).mask(labels))
            levels.update(own.unique().to_pylist())
        found = pc.indices_nonzero(pa.concat_arrays(masks))
        if not len(found):
            there = ", ".join(map(str, sorted(levels)))
            raise DatasetError(f"{where} has no task of {part}; the difficulties there are {there}")
        return found.to_numpy()

    def batches(self, subset: str, split: str, part: Slice = WHOLE) -> Iterator[Any]:
        """Arrow tables of a split or a slice, in order."""
        shards = self.entry(subset, split)["shards"]
        batches = (batch for record in shards for batch in self._read(record))
        if part.is_whole:
            return batches
        return filter(len, (batch.filter(part.mask(batch)) for batch in batches))

    def rows(self, subset: str, split: str, part: Slice = WHOLE) -> Iterator[dict[str, Any]]:
        return (row for batch in self.batches(subset, split, part) for row in batch.to_pylist())

    def _read(self, record: dict[str, Any]) -> Iterator[Any]:
        with reading_shard(self.label, record["path"]):
            yield from map(checked_rows, read_shard(self.shard(record)))

    def take(self, subset: str, split: str, picks: Sequence[int]) -> Any:
        """An Arrow table of the rows at these indices. It reads only the groups that hold them."""
        import pyarrow as pa

        ordered = sorted(picks)
        parts = []
        first = 0

        def within(count: int) -> list[int]:
            """The picks among the `count` rows from `first`, relative to `first`."""
            found = ordered[bisect_left(ordered, first) : bisect_left(ordered, first + count)]
            return [index - first for index in found]

        for record in self.entry(subset, split)["shards"]:
            if not within(record["rows"]):
                first += record["rows"]
                continue
            with self._parquet(record) as file:
                for group in range(file.num_row_groups):
                    count = file.metadata.row_group(group).num_rows
                    if wanted := within(count):
                        parts.append(checked_rows(file.read_row_group(group).take(wanted)))
                    first += count
        return pa.concat_tables(parts).take([bisect_left(ordered, index) for index in picks])


def open_dataset(dataset: DatasetName = None) -> Source:
    """The packaged release (`None`), a folder, or `owner/name[@revision]` on the Hub."""
    if dataset is None:
        return Source(None, read_manifest(RELEASE / MANIFEST, str(RELEASE)), RELEASE.joinpath)
    name = os.fspath(dataset)
    folder = Path(os.path.expanduser(name))
    if name and os.path.isdir(real_path(folder)):
        folder = real_path(folder)
        return Source(str(folder), read_manifest(folder / MANIFEST, str(folder)), folder.joinpath)
    on_hub = _HUB_NAME.fullmatch(name) if isinstance(dataset, str) else None
    if not on_hub or os.path.exists(folder):
        raise DatasetError(
            f"there is no folder {name!r} (looking from {Path.cwd()}); run `gridplan build` "
            "to make one, or name a Hub dataset as OWNER/NAME"
        )
    from .hub import pin

    pinned, fetch = pin(on_hub[1], on_hub[2])
    return Source(pinned, read_manifest(fetch(MANIFEST), pinned), fetch)


def read_manifest(path: Path, label: str) -> dict[str, Any]:
    if not real_path(path).is_file():
        raise DatasetError(
            f"{label} has no {MANIFEST}, so it is not a built dataset; "
            "name the folder that `gridplan build` wrote"
        )
    try:
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ValueError(f"it is larger than {MAX_MANIFEST_BYTES:,} bytes")
        manifest: dict[str, Any] = loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise DatasetError(f"{label}: {MANIFEST} is damaged ({error}); build it again") from None
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if type(version) is int and version > FORMAT_VERSION:
        raise DatasetError(
            f"{label} has format version {version}, and this gridplan reads up to "
            f"{FORMAT_VERSION}; upgrade gridplan"
        )
    if cause := first_error("manifest", manifest, MANIFEST):
        raise DatasetError(f"{label}: {cause}; it is not a gridplan dataset, or is damaged")
    if cause := count_mismatch(manifest):
        raise DatasetError(f"{label}: {MANIFEST} is damaged ({cause}); build it again")
    return manifest


def split_entries(manifest: dict[str, Any]) -> dict[tuple[str, str], dict[str, Any]]:
    """The manifest's record of each split, by subset and split."""
    subsets = manifest["subsets"].items()
    return {(subset, split): entry for subset, own in subsets for split, entry in own.items()}


def row_count(manifest: dict[str, Any]) -> int:
    return sum(entry["rows"] for entry in split_entries(manifest).values())


def listed_files(manifest: dict[str, Any]) -> dict[str, str]:
    """Each path that a manifest lists, with its SHA-256."""
    shards = (shard for entry in split_entries(manifest).values() for shard in entry["shards"])
    return {shard["path"]: shard["sha256"] for shard in shards} | dict(manifest["files"])


def read_shard(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, pre_buffer=False) as file:
        for group in range(file.num_row_groups):
            # An imported map can take megabytes.
            size = file.metadata.row_group(group)
            rows = min(BATCH_ROWS, 1 + BATCH_BYTES * size.num_rows // (size.total_byte_size + 1))
            for batch in file.iter_batches(rows, [group], use_threads=False):
                yield pa.Table.from_batches([batch])


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
