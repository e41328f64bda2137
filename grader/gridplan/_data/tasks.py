"""Tasks as a `datasets.Dataset`."""

import glob
from hashlib import sha256
from typing import TYPE_CHECKING

from .dataset import DatasetName, open_dataset
from .slices import Difficulty, Tiers, read_slice
from .splits import DEV

if TYPE_CHECKING:
    import datasets

MAX_ROWS_IN_MEMORY = 50_000


def load_tasks(
    subset: str = "route",
    split: str = DEV,
    dataset: DatasetName = None,
    n_samples: int | None = None,
    seed: int = 42,
    tiers: Tiers = None,
    difficulty: Difficulty = None,
) -> "datasets.Dataset":
    """A split of the packaged release, of a folder or of `owner/name[@revision]` on the Hub.

    `tiers` and `difficulty`, a range with both ends included, select tasks. Of those, `n_samples`
    takes a sample that `seed` fixes, or all if they are fewer.
    """
    source = open_dataset(dataset)
    part = read_slice(tiers, difficulty)
    batches = source.batches(subset, split, n_samples, seed, part)
    entry = source.entry(subset, split)

    import datasets
    import pyarrow as pa

    if n_samples is None and entry["rows"] > MAX_ROWS_IN_MEMORY:
        # datasets reads each path as a pattern.
        shards = [glob.escape(str(source.shard(record))) for record in entry["shards"]]
        tasks = datasets.Dataset.from_parquet(shards)
        return tasks if part.is_whole else tasks.select(source.positions(subset, split, part))
    fingerprint = sha256(f"{entry['digest']} {n_samples} {seed}{part}".encode()).hexdigest()[:16]
    return datasets.Dataset(pa.concat_tables(batches), fingerprint=fingerprint)
