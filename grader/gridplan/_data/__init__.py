"""Opening a dataset, in the package, a folder or on the Hub, and choosing its tasks."""

from gridplan._data.dataset import (
    FORMAT_VERSION,
    MANIFEST,
    MAX_MANIFEST_BYTES,
    RELEASE,
    DatasetName,
    Source,
    file_hash,
    open_dataset,
    read_manifest,
    read_shard,
)
from gridplan._data.garbage import fewer_collections
from gridplan._data.selection import Selection, chosen_subsets, seconds_for, select, whole_argument
from gridplan._data.slices import MAX_DIFFICULTY, WHOLE, Difficulty, Slice, Tiers, read_slice
from gridplan._data.splits import DEV, SPLITS, TEST, TRAIN
from gridplan._data.tasks import MAX_ROWS_IN_MEMORY, load_tasks

__all__ = [
    "DEV",
    "FORMAT_VERSION",
    "MANIFEST",
    "MAX_DIFFICULTY",
    "MAX_MANIFEST_BYTES",
    "MAX_ROWS_IN_MEMORY",
    "RELEASE",
    "SPLITS",
    "TEST",
    "TRAIN",
    "WHOLE",
    "DatasetName",
    "Difficulty",
    "Selection",
    "Slice",
    "Source",
    "Tiers",
    "chosen_subsets",
    "fewer_collections",
    "file_hash",
    "load_tasks",
    "open_dataset",
    "read_manifest",
    "read_shard",
    "read_slice",
    "seconds_for",
    "select",
    "whole_argument",
]
