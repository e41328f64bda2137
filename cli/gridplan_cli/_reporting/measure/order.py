"""The order of subsets and tiers in a report: their own, and then the alphabet's."""

from collections import Counter
from collections.abc import Iterable

from gridplan_builder._sampling.subsets import SUBSETS, subset_order
from gridplan_cli._reporting.measure.tally import TaskGroup


def in_order(strata: Iterable[TaskGroup]) -> list[TaskGroup]:
    def place(stratum: TaskGroup) -> tuple[object, ...]:
        known = list(SUBSETS[stratum.subset].defaults["tiers"]) if stratum.subset in SUBSETS else []
        tier = known.index(stratum.tier) if stratum.tier in known else len(known)
        return subset_order(stratum.subset), tier, stratum

    return sorted(strata, key=place)


def tier_names(strata: Iterable[TaskGroup]) -> dict[TaskGroup, str]:
    """In order, each stratum's tier. A name that two subsets have gets its subset in front."""
    ordered = in_order(strata)
    uses = Counter(tier for _, tier in {(it.subset, it.tier) for it in ordered})
    return {it: f"{it.subset}/{it.tier}" if uses[it.tier] > 1 else it.tier for it in ordered}
