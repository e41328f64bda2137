"""From a spec of any kind to a row, its split, its baselines and its picture."""

from gridplan_builder._tasks.baselines import (
    ALL,
    ESSAY,
    MAX_CHARACTERS,
    POLICIES,
    baseline_scores,
    baselines_of,
)
from gridplan_builder._tasks.maker import Attempt, Maker, Policy, Solution, SplitBaseline, maker_of
from gridplan_builder._tasks.pictures import Drawing, draw, scene_of
from gridplan_builder._tasks.rows import (
    CUSTOM,
    MAX_NESTING,
    make_task,
    new_row,
    read_spec,
    solved_row,
)
from gridplan_builder._tasks.splits import fingerprint_of, fingerprints, share_of
from gridplan_builder._tasks.symmetry import SYMMETRIES, Symmetry, open_box

__all__ = [
    "ALL",
    "CUSTOM",
    "ESSAY",
    "MAX_CHARACTERS",
    "MAX_NESTING",
    "POLICIES",
    "SYMMETRIES",
    "Attempt",
    "Drawing",
    "Maker",
    "Policy",
    "Solution",
    "SplitBaseline",
    "Symmetry",
    "baseline_scores",
    "baselines_of",
    "draw",
    "fingerprint_of",
    "fingerprints",
    "make_task",
    "maker_of",
    "new_row",
    "open_box",
    "read_spec",
    "scene_of",
    "share_of",
    "solved_row",
]
