"""What cheap policies score on a whole dataset, as `gridplan verify` reports it."""

from typing import Any

from gridplan._data.dataset import Source
from gridplan._data.splits import TRAIN
from gridplan_builder._generate.recipe import SubsetRecipe, levels_of
from gridplan_builder._sampling.subsets import SUBSETS, strata_of
from gridplan_builder._tasks import baselines
from gridplan_builder._tasks.baselines import Scored
from .shards import is_from_this_version

BASELINE_ROWS = 1024

Filters = dict[tuple[str, int], list[str]]
"""By tier and level."""


def baseline_figures(source: Source) -> dict[str, Any]:
    """Three tables, each by subset, split and tier. The dataset must have passed `verify`."""
    figures: dict[str, Any] = {"baselines": {}, "levels": {}, "rewards": {}}
    for subset, split in source.splits():
        scored = baselines.scored_rows(source, subset, split, BASELINE_ROWS)
        found: dict[str, Any] = {"baselines": baselines.by_tier(scored)}
        plan = (source.manifest["recipe"] or {}).get("subsets", {}).get(subset, {})
        if "levels" in plan and subset in SUBSETS:
            found["levels"] = _by_level(
                scored, _filters(subset, plan) if is_from_this_version(source.manifest) else {}
            )
        if split != TRAIN:
            found["rewards"] = baselines.lazy_rewards([row for row, _ in scored])
        for name, tiers in found.items():
            if tiers:
                figures[name].setdefault(subset, {})[split] = tiers
    return figures


def _filters(subset: str, plan: SubsetRecipe) -> Filters:
    return {
        (tier, stratum.difficulty): list(stratum.filters)
        for tier in SUBSETS[subset].samplers
        for stratum in strata_of(subset, tier, levels_of(plan, tier))
    }


def _by_level(scored: list[Scored], filters: Filters) -> dict[str, dict[str, Any]]:
    tiers: dict[str, dict[str, Any]] = {}
    for key, scores in baselines.mean_scores(
        scored, lambda row: (row["tier"], row["difficulty"])
    ).items():
        tiers.setdefault(key[0], {})[str(key[1])] = {
            "scores": scores,
            "filters": filters.get(key, []),
        }
    return tiers
