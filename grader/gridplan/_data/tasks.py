"""Tasks as a `datasets.Dataset`."""

from hashlib import sha256
from typing import TYPE_CHECKING

from gridplan._data.dataset import DatasetName, open_dataset
from gridplan._data.splits import DEV

if TYPE_CHECKING:
    import datasets

MAX_ROWS_IN_MEMORY = 50_000


def load_tasks(
    subset: str = "route",
    split: str = DEV,
    dataset: DatasetName = None,
    n_samples: int | None = None,
    seed: int = 42,
) -> "datasets.Dataset":
    """A split of the packaged release, of a folder or of `owner/name[@revision]` on the Hub.

    `n_samples` takes a sample that `seed` fixes, or the whole split if that is smaller.
    """
    source = open_dataset(dataset)
    batches = source.batches(subset, split, n_samples, seed)
    entry = source.entry(subset, split)

    import datasets
    import pyarrow as pa

    if n_samples is None and entry["rows"] > MAX_ROWS_IN_MEMORY:
        shards = [str(source.shard(record)) for record in entry["shards"]]
        return datasets.Dataset.from_parquet(shards)
    mark = sha256(f"{entry['digest']} {n_samples} {seed}".encode()).hexdigest()[:16]
    return datasets.Dataset(pa.concat_tables(batches), fingerprint=mark)
