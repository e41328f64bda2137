"""Tasks as a `datasets.Dataset`."""

import glob
from hashlib import sha256
from typing import TYPE_CHECKING

from .dataset import DatasetName
from .selection import Selection, select
from .slices import Difficulty, Tiers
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
    return as_dataset(select(subset, split, dataset, n_samples, seed, tiers, difficulty))


def as_dataset(selection: Selection) -> "datasets.Dataset":
    import datasets
    import pyarrow as pa

    entry = selection.source.entry(selection.subset, selection.split)
    if selection.n_samples is None and entry["rows"] > MAX_ROWS_IN_MEMORY:
        # datasets reads each path as a pattern.
        shards = [glob.escape(str(selection.source.shard(record))) for record in entry["shards"]]
        tasks = datasets.Dataset.from_parquet(shards)
        return tasks if selection.part.is_whole else tasks.select(selection.positions)
    named = f"{selection.digest} {selection.n_samples} {selection.seed}{selection.part}"
    fingerprint = sha256(named.encode()).hexdigest()[:16]
    return datasets.Dataset(pa.concat_tables(selection.batches()), fingerprint=fingerprint)
