"""Two runs, paired by the ids of their tasks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from gridplan_cli._reporting.measure.estimates import paired_difference
from gridplan_cli._reporting.measure.order import in_order
from gridplan_cli._reporting.measure.summary import Report
from gridplan_cli._reporting.measure.tally import Stratum, TaskResult

Results = Mapping[bytes, TaskResult]
Pairs = Counter[tuple[float, float]]
"""How many tasks had each pair of shares solved, the first run's and the second's."""


def paired(first: Results, second: Results) -> dict[Stratum, Pairs]:
    """The tasks that have a graded reply in both, by their stratum in the first."""
    strata: dict[Stratum, Pairs] = defaultdict(Counter)
    for task in sorted(first.keys() & second.keys()):
        strata[first[task].stratum][first[task].success, second[task].success] += 1
    return {stratum: strata[stratum] for stratum in in_order(strata)}


def compare(first: Results, second: Results) -> Report | None:
    """The second run less the first; `None` if they share no task."""
    strata, tiers = paired(first, second), defaultdict(list)
    for stratum, pairs in strata.items():
        tiers[stratum.tier].append(pairs)
    whole = difference(strata.values())
    return whole and {
        **whole,
        "unpaired": len(first.keys() ^ second.keys()),
        "tiers": {tier: difference(own) for tier, own in tiers.items()},
    }


def difference(parts: Collection[Pairs]) -> Report | None:
    pairs, differences = sum(parts, Pairs()), Counter[float]()
    if not (tasks := pairs.total()):
        return None
    for (one, other), count in pairs.items():
        differences[other - one] += count
    mean, interval = paired_difference(differences)
    return {
        "tasks": tasks,
        "first": sum(one * count for (one, _), count in pairs.items()) / tasks,
        "second": sum(other * count for (_, other), count in pairs.items()) / tasks,
        "difference": mean,
        "interval": list(interval),
        "better": sum(count for value, count in differences.items() if value > 0),
        "worse": sum(count for value, count in differences.items() if value < 0),
    }
