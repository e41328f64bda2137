"""A grid on which entering a cell adds to several totals at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridplan._grading.answers import Cell
from gridplan._grading.prose import Topic
from gridplan._kinds.geo.shared.grid import Grid, parse_ends, parse_grid, parse_matrix

DISTANCE = "distance"
# Canonical forms list tables in this order, so it never changes.
CRITERIA = (DISTANCE, "risk", "time", "cost")
CRITERION_WORDS: Mapping[str, Topic] = {
    DISTANCE: ("distance", "length", "shorter", "longer"),
    "risk": ("risk", "safe", "danger", "hazard"),
    "time": ("time", "fast", "slow", "quick"),
    "cost": ("cost", "cheap", "expensive"),
}


@dataclass(frozen=True, slots=True)
class CriteriaGrid:
    grid: Grid
    start: Cell
    goal: Cell
    tables: Mapping[str, Sequence[Sequence[int]]]
    """For each criterion but distance, what entering a cell adds."""

    def total(self, criterion: str, path: Sequence[Cell]) -> int:
        if criterion == DISTANCE:
            return len(path) - 1
        table = self.tables[criterion]
        return sum([table[row][column] for row, column in path[1:]])


def parse_criteria(spec: Any) -> CriteriaGrid:
    grid = parse_grid(spec["grid"])
    return CriteriaGrid(
        grid,
        *parse_ends(grid, spec),
        {name: parse_matrix(grid, spec[name], f"spec.{name}") for name in CRITERIA if name in spec},
    )
