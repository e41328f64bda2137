"""The table of splits."""

from typing import NamedTuple

TRAIN, DEV, CORE, TEST = "train", "dev", "core", "test"


class SplitRule(NamedTuple):
    share: str
    """The split whose share of the fingerprints it takes its tasks from."""
    tenths: int
    """The size of its own share, in tenths of all fingerprints."""
    turn: int
    """Its position in the order of generation. A task goes to the first split that draws it."""


# In the order in which a dataset lists them. `core` is generated before `dev`, so that it is the
# same for any size of `dev`.
SPLITS = {
    TRAIN: SplitRule(TRAIN, tenths=8, turn=4),
    DEV: SplitRule(DEV, tenths=1, turn=2),
    CORE: SplitRule(DEV, tenths=0, turn=1),
    TEST: SplitRule(TEST, tenths=1, turn=3),
}
