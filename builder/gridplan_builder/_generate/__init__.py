"""From a recipe to rows: the subsets, the mix of their strata, and the workers."""

from gridplan_builder._generate.curriculum import Curriculum
from gridplan_builder._generate.heldout import SECRET_VARIABLE, heldout_key, heldout_recipe
from gridplan_builder._generate.mixing import Progress, generate, round_robin, silent
from gridplan_builder._generate.recipe import (
    Plan,
    Recipe,
    check_counts,
    check_recipe,
    levels_of,
    load_recipe,
    tier_plans,
)
from gridplan_builder._generate.streaming import stream, view_gaps
from gridplan_builder._generate.subsets import SUBSETS, strata_of
from gridplan_builder._generate.tables import (
    COLUMNS,
    PICTURED_COLUMNS,
    Table,
    grouped_rows,
    rows_of,
)
from gridplan_builder._generate.viewing import viewed_groups
from gridplan_builder._generate.workers import INLINE, Workers, available_cores, start_workers

__all__ = [
    "COLUMNS",
    "INLINE",
    "PICTURED_COLUMNS",
    "SECRET_VARIABLE",
    "SUBSETS",
    "Curriculum",
    "Plan",
    "Progress",
    "Recipe",
    "Table",
    "Workers",
    "available_cores",
    "check_counts",
    "check_recipe",
    "generate",
    "grouped_rows",
    "heldout_key",
    "heldout_recipe",
    "levels_of",
    "load_recipe",
    "round_robin",
    "rows_of",
    "silent",
    "start_workers",
    "strata_of",
    "stream",
    "tier_plans",
    "view_gaps",
    "viewed_groups",
]
