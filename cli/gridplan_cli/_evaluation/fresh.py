"""The tasks of an adaptive run. Task `i` of a tier and level depends on the seed alone."""

import os
from hashlib import sha256
from typing import Any

from gridplan import GridplanError
from gridplan._data.selection import Selection
from gridplan._data.splits import DEV, TEST
from gridplan._grading.json_text import dumps
from gridplan._grading.registry import rules_of
from gridplan_builder._dataset.shards import generator
from gridplan_builder._generate.recipe import SECRET_VARIABLE, check_recipe, heldout_key, tier_plans
from gridplan_builder._generate.streaming import first_row, view_gaps
from gridplan_builder._sampling.strata import public_key, stream_key
from gridplan_builder._sampling.subsets import SUBSETS, has_levels
from gridplan_cli._reporting.read.rollouts import FRESH
from gridplan_schema._validation import unknown


class FreshTasks:
    def __init__(self, selection: Selection, split: str, seed: int, view: str) -> None:
        """The levels are those in the recipe of the selection's dataset."""
        subset, part = selection.subset, selection.part
        if not has_levels(subset):
            raise GridplanError(
                f"--adaptive needs levels, and {subset} has none; try --subset ladder"
            )
        if split not in (DEV, TEST):
            raise GridplanError(f"--adaptive draws {DEV} or {TEST} tasks, not {split}")
        stored = (selection.source.manifest["recipe"] or {}).get("subsets", {}).get(subset, {})
        levels = stored.get("levels") or SUBSETS[subset].defaults["levels"]
        check_recipe({"subsets": {subset: {"levels": levels}}}, "the dataset's recipe")
        for tier in part.tiers or ():
            if tier not in levels:
                raise GridplanError(unknown("tier", tier, levels))
        plan: dict[str, Any] = {"levels": levels, "tiers": dict.fromkeys(part.tiers or levels, 1)}
        if part.difficulty:
            plan["difficulties"] = {DEV: part.difficulty}
        tiers = tier_plans(subset, plan, DEV)
        self._tiers = {it.name: it for it in tiers if not rules_of(it.strata[0].kind).by_chance}
        if not self._tiers:
            raise GridplanError(
                f"{subset} has no level to find in {part}; games of chance have none"
            )
        if gaps := view_gaps(((subset, tier) for tier in self._tiers.values()), view):
            raise gaps.refusal(can_skip=False)
        key = (
            public_key(0)
            if split == DEV
            else heldout_key(os.environ.get(SECRET_VARIABLE), "--split test")
        )
        self._subset, self._split, self._key = subset, split, stream_key(key, "adaptive", seed)
        mark = sha256(self._key + dumps([generator(), subset, levels]).encode()).hexdigest()
        self.origin = selection.origin() | {"split": split, "digest": FRESH + mark}
        self.levels = {
            name: {tier.strata[place].difficulty: place for place in tier.chosen}
            for name, tier in self._tiers.items()
        }
        """By tier and level, the stratum's index."""

    def row(self, tier: str, level: int, index: int) -> dict[str, Any]:
        key = stream_key(self._key, self._subset, tier, level, index)
        place = self.levels[tier][level]
        return first_row(self._subset, self._tiers[tier], place, key, self._split)
