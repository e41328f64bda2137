"""The order of subsets and tiers in a report: the release's, and then the alphabet's."""

from collections.abc import Iterable
from functools import cache

from gridplan._data import open_dataset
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
