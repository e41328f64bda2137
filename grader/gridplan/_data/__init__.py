"""Opening a dataset, in the package, a folder or on the Hub, and choosing its tasks."""

from gridplan._data.damage import check_layout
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
from gridplan._data.paths import GITIGNORE, NO_SPACE, keep_out_of_git, real_path, replacing
from gridplan._data.selection import Selection, chosen_subsets, seconds_for, select, whole_argument
from gridplan._data.slices import MAX_DIFFICULTY, WHOLE, Difficulty, Slice, Tiers, read_slice
from gridplan._data.splits import DEV, SPLITS, TEST, TRAIN
from gridplan._data.tasks import MAX_ROWS_IN_MEMORY, load_tasks
from gridplan._data.views import (
    ADJACENCY,
    COORDINATES,
    IMAGE,
    IMAGES,
    TEXT,
    VIEWS,
    image_url,
    pictured,
    sent_prompt,
    stored_image,
    with_image_column,
    without_pictures,
)

__all__ = [
    "ADJACENCY",
    "COORDINATES",
    "DEV",
    "FORMAT_VERSION",
    "GITIGNORE",
    "IMAGE",
    "IMAGES",
    "MANIFEST",
    "MAX_DIFFICULTY",
    "MAX_MANIFEST_BYTES",
    "MAX_ROWS_IN_MEMORY",
    "NO_SPACE",
    "RELEASE",
    "SPLITS",
    "TEST",
    "TEXT",
    "TRAIN",
    "VIEWS",
    "WHOLE",
    "DatasetName",
    "Difficulty",
    "Selection",
    "Slice",
    "Source",
    "Tiers",
    "check_layout",
    "chosen_subsets",
    "fewer_collections",
    "file_hash",
    "image_url",
    "keep_out_of_git",
    "load_tasks",
    "open_dataset",
    "pictured",
    "read_manifest",
    "read_shard",
    "read_slice",
    "real_path",
    "replacing",
    "seconds_for",
    "select",
    "sent_prompt",
    "stored_image",
    "whole_argument",
    "with_image_column",
    "without_pictures",
]
