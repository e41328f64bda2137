"""The order of subsets and tiers in a report: the release's, and then the alphabet's."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from gridplan._data.dataset import open_dataset
from gridplan_cli._reporting.measure.tally import Stratum


@cache
def _released() -> dict[str, list[str]]:
    plans = open_dataset().manifest["recipe"]["subsets"]
    return {subset: list(plan["tiers"]) for subset, plan in plans.items()}


def _place(name: str, known: list[str]) -> tuple[int, str]:
    return known.index(name) if name in known else len(known), name


def in_order(strata: Iterable[Stratum]) -> list[Stratum]:
    subsets = list(_released())
    return sorted(
        strata,
        key=lambda it: (
            _place(it.subset, subsets),
            _place(it.tier, _released().get(it.subset, [])),
            it,
        ),
    )


def tier_names(strata: Iterable[Stratum]) -> dict[Stratum, str]:
    """In order, each stratum's tier. A name that two subsets have gets its subset in front."""
    ordered = in_order(strata)
    uses = Counter(tier for _, tier in {(it.subset, it.tier) for it in ordered})
    return {it: f"{it.subset}/{it.tier}" if uses[it.tier] > 1 else it.tier for it in ordered}
