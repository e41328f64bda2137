"""A dataset's folder: writing it whole, its card, and verifying it."""

from gridplan_builder._dataset.baselines import baseline_figures
from gridplan_builder._dataset.card import CARD, OUR_FILES
from gridplan_builder._dataset.card import card as card_text
from gridplan_builder._dataset.imported import is_imported
from gridplan_builder._dataset.overwriting import Destination
from gridplan_builder._dataset.verifying import MAX_FAULTS, verify
from gridplan_builder._dataset.writing import build, write_dataset

__all__ = [
    "CARD",
    "MAX_FAULTS",
    "OUR_FILES",
    "Destination",
    "baseline_figures",
    "build",
    "card_text",
    "is_imported",
    "verify",
    "write_dataset",
]
