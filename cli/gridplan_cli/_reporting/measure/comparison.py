"""Two runs on the same data, task by task."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gridplan import GridplanError
from gridplan_cli._reporting.measure.estimates import paired_difference
from gridplan_cli._reporting.measure.summary import Report
from gridplan_cli._reporting.measure.tally import Tally
from gridplan_cli._reporting.read import Split

Pairs = Counter[tuple[float, float]]
"""How many tasks had each pair of shares solved, the first run's and the second's."""


def compare(first: Tally, second: Tally, names: tuple[str, str]) -> Report:
    """The second run less the first, on the tasks that have a graded reply in both."""
    if {data.digest for data in first.data} != {data.digest for data in second.data}:
        raise GridplanError(
            f"these runs are on different data: {names[0]} is on {_named(first.data)}, and "
            f"{names[1]} is on {_named(second.data)}; run both on one split, or report each alone"
        )
    tiers: dict[str, Pairs] = defaultdict(Counter)
    for task in sorted(first.results.keys() & second.results.keys()):
        one, other = first.results[task], second.results[task]
        tiers[one.stratum.tier][one.success, other.success] += 1
    if not tiers:
        raise GridplanError(
            f"no task has a graded reply in both {names[0]} and {names[1]}; "
            "run both on the same tasks, or report each alone"
        )
    return {
        **_figures(sum(tiers.values(), Pairs())),
        "unpaired": len(first.results.keys() ^ second.results.keys()),
        "tiers": {tier: _figures(tiers[tier]) for tier in sorted(tiers)},
    }


def _figures(pairs: Pairs) -> Report:
    differences, tasks = Counter[float](), pairs.total()
    for (one, other), count in pairs.items():
        differences[other - one] += count
    difference, interval = paired_difference(differences)
    return {
        "tasks": tasks,
        "first": sum(one * count for (one, _), count in pairs.items()) / tasks,
        "second": sum(other * count for (_, other), count in pairs.items()) / tasks,
        "difference": difference,
        "interval": list(interval),
        "better": sum(count for value, count in differences.items() if value > 0),
        "worse": sum(count for value, count in differences.items() if value < 0),
    }


def _named(splits: Iterable[Split]) -> str:
    return " and ".join(f"{it.subset}/{it.split} (digest {it.digest[:16]})" for it in splits)
