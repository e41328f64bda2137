"""A dataset's folder: writing it whole, its card, and verifying it."""

from gridplan_builder._dataset.baselines import baseline_figures
from gridplan_builder._dataset.card import CARD
from gridplan_builder._dataset.staging import check_replaceable
from gridplan_builder._dataset.verifying import MAX_FAULTS, verify
from gridplan_builder._dataset.writing import build, write_dataset

__all__ = [
    "CARD",
    "MAX_FAULTS",
    "baseline_figures",
    "build",
    "check_replaceable",
    "verify",
    "write_dataset",
]
