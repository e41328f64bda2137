"""A split as Parquet shards, and the digest of its rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gridplan._dataset import file_hash
from gridplan._grading import Row

GROUP_ROWS = 2048
GROUP_BYTES = 32 * 2**20
GROUPS_A_SHARD = 128

COLUMNS = pa.schema(
    [
        ("id", pa.string()),
        ("kind", pa.string()),
        ("tier", pa.string()),
        ("difficulty", pa.int64()),
        ("seed", pa.int64()),
        ("prompt", pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))),
        ("spec", pa.string()),
        ("optimum", pa.string()),
        ("answer", pa.string()),
    ]
)


def canonical_row(row: Row) -> bytes:
    """What a split's digest hashes: the fields between U+001F, closed by U+001E."""
    text = (
        f"{row['id']}\x1f{row['kind']}\x1f{row['tier']}\x1f{row['difficulty']}\x1f"
        f"{'' if row['seed'] is None else row['seed']}\x1f"
        f"{row['spec']}\x1f{row['optimum']}\x1f{row['answer']}"
    )
    for message in row["prompt"]:
        text = f"{text}\x1f{message['role']}\x1f{message['content']}"
    return f"{text}\x1e".encode()


def dataset_digest(subsets: Mapping[str, Mapping[str, Any]]) -> str:
    lines = [
        f"{subset}/{split} {entry['digest']}\n"
        for subset, splits in subsets.items()
        for split, entry in splits.items()
    ]
    return sha256("".join(sorted(lines)).encode()).hexdigest()


def write_split(folder: Path, subset: str, split: str, rows: Iterable[Row]) -> dict[str, Any]:
    """Streams the rows to shards and returns the split's entry for the manifest."""
    digest, shards = sha256(), list[dict[str, Any]]()
    tiers: Counter[str] = Counter()

    def groups() -> Iterator[list[Row]]:
        group, size = list[Row](), 0
        for row in rows:
            text = canonical_row(row)
            digest.update(text)
            group.append(row)
            size += len(text)
            if len(group) == GROUP_ROWS or size > GROUP_BYTES:
                yield group
                group, size = [], 0
        if group:
            yield group

    remaining = groups()
    for first in remaining:
        draft = folder / "data" / subset / "draft.parquet"
        draft.parent.mkdir(parents=True, exist_ok=True)
        before = tiers.total()
        with _writer(draft) as writer:
            for group in chain([first], islice(remaining, GROUPS_A_SHARD - 1)):
                tiers.update([row["tier"] for row in group])
                writer.write_batch(pa.RecordBatch.from_struct_array(pa.array(group, _ROW)))
        # The datasets library caches by file name, so the name must change with the content.
        mark = file_hash(draft)
        path = f"data/{subset}/{split}-{len(shards):05d}-{mark[:16]}.parquet"
        draft.rename(folder / path)
        shards.append({"path": path, "rows": tiers.total() - before, "sha256": mark})
    counts = dict(sorted(tiers.items()))
    return {"rows": tiers.total(), "digest": digest.hexdigest(), "tiers": counts, "shards": shards}


_ROW = pa.struct(COLUMNS)


def _writer(path: Path) -> Any:
    return pq.ParquetWriter(
        path,
        COLUMNS,
        compression="zstd",
        compression_level=3,
        use_dictionary=["kind", "tier", "difficulty"],
        write_statistics=["kind", "tier", "difficulty"],
        write_page_index=True,
        use_content_defined_chunking=True,
    )
