"""A split as Parquet shards."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from gridplan._data.dataset import file_hash
from gridplan_builder._dataset.digests import canonical_rows
from gridplan_builder._generate.tables import Table

GROUPS_A_SHARD = 128


def write_split(folder: Path, subset: str, split: str, groups: Iterator[Table]) -> dict[str, Any]:
    """Streams row groups to shards and returns the split's entry for the manifest."""
    digest = sha256()
    shards: list[dict[str, Any]] = []
    tiers: Counter[str] = Counter()
    for first in groups:
        draft = folder / "data" / subset / "draft.parquet"
        draft.parent.mkdir(parents=True, exist_ok=True)
        before = tiers.total()
        with _writer(draft, first.schema) as writer:
            for group in chain([first], islice(groups, GROUPS_A_SHARD - 1)):
                for each in group["tier"].value_counts().to_pylist():
                    tiers[each["values"]] += each["counts"]
                digest.update(canonical_rows(group))
                writer.write_batch(group)
        # The datasets library caches by file name, so the name must change with the content.
        shard_hash = file_hash(draft)
        path = f"data/{subset}/{split}-{len(shards):05d}-{shard_hash[:16]}.parquet"
        draft.rename(folder / path)
        shards.append({"path": path, "rows": tiers.total() - before, "sha256": shard_hash})
    counts = dict(sorted(tiers.items()))
    return {"rows": tiers.total(), "digest": digest.hexdigest(), "tiers": counts, "shards": shards}


def _writer(path: Path, columns: Any) -> Any:
    return pq.ParquetWriter(
        path,
        columns,
        compression="zstd",
        compression_level=3,
        use_dictionary=["kind", "tier", "difficulty"],
        write_statistics=["kind", "tier", "difficulty"],
        write_page_index=True,
        use_content_defined_chunking=True,
    )
