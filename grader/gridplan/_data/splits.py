"""The table of splits."""

from typing import NamedTuple

TRAIN, DEV, CORE, TEST = "train", "dev", "core", "test"


class Split(NamedTuple):
    share: str
    """The split whose fingerprints it draws on."""
    tenths: int
    """How many fingerprints in ten are its own."""
    turn: int
    """When it is generated. No task is given twice, so an earlier split has the first choice."""


# In the order in which a dataset lists them. `core` takes its turn before `dev`, so that it is the
# same for any size of `dev`.
SPLITS = {
    TRAIN: Split(TRAIN, tenths=8, turn=4),
    DEV: Split(DEV, tenths=1, turn=2),
    CORE: Split(DEV, tenths=0, turn=1),
    TEST: Split(TEST, tenths=1, turn=3),
}
