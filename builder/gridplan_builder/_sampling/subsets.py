"""A subset of generated tasks, and the subsets that are installed."""

import json
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._grading.registry import Registry, loaded
from gridplan_schema._validation import add_schema, explain
from .strata import Stratum

Levels = Mapping[str, Mapping[str, Any]]
"""One tier's parameters, by the number of the level."""
Tier = Sequence[Stratum] | Callable[[int, Mapping[str, Any]], Stratum]
"""Fixed strata, or the function that makes a level's stratum from its number and parameters."""


@dataclass(frozen=True)
class Subset:
    name: str
    description: str
    """A line for the dataset's card."""
    tiers: Mapping[str, Tier] | str
    """By name. A text `module:NAME` is imported on first use."""
    recipe: Mapping[str, Any] | Path
    """Its table in the default recipe, or a TOML file of it. Tiers weigh the same by default."""
    levels_schema: Mapping[str, Any] | Path = field(default_factory=dict)
    """A JSON Schema for the recipe's `levels`, or a file of it."""
    ceilings: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """By tier and split, more rows than it can give, so that such a recipe is refused at once."""
    position: int = 100
    """Where it comes in a dataset and in a report."""

    @cached_property
    def samplers(self) -> Mapping[str, Tier]:
        tiers: Mapping[str, Tier] = loaded(self.tiers)
        return tiers

    @cached_property
    def defaults(self) -> dict[str, Any]:
        if isinstance(self.recipe, Path):
            table = tomllib.loads(self.recipe.read_text(encoding="utf-8"))
        else:
            # As in a file, the numbers of levels become text and tuples become lists.
            table = json.loads(json.dumps(self.recipe))
        if "tiers" not in table:
            table["tiers"] = dict.fromkeys(self.samplers, 1)
        return {"splits": {"train": 1024, "dev": 128}, "split_tiers": {}} | table

    def level_errors(self, levels: Mapping[str, Levels], root: str) -> list[str]:
        schema = self.levels_schema
        name = f"{self.name}.levels"
        add_schema(name, json.loads(schema.read_bytes()) if isinstance(schema, Path) else schema)
        return explain(name, levels, root)


SUBSETS = Registry[Subset]("gridplan_builder._kinds", "SUBSETS")


def subset_order(name: str) -> tuple[int, str]:
    return SUBSETS[name].position if name in SUBSETS else Subset.position, name


def has_levels(subset: str) -> bool:
    return subset in SUBSETS and "levels" in SUBSETS[subset].defaults


def strata_of(subset: str, tier: str, levels: Levels) -> Sequence[Stratum]:
    """Raises `GridplanError` for a level whose parameters do not fit together."""
    if not callable(make := SUBSETS[subset].samplers[tier]):
        return make
    strata = []
    for number in sorted(levels, key=int):
        try:
            strata.append(make(int(number), levels[number]))
        except GridplanError as error:
            raise GridplanError(f"subsets.{subset}.levels.{tier}.{number}: {error}") from None
    return strata
