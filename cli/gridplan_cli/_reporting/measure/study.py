"""Any number of runs as one table: models by subsets and tiers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gridplan._data import TEXT
from gridplan_cli._reporting.measure.comparison import Pairs, difference, paired
from gridplan_cli._reporting.measure.order import in_order
from gridplan_cli._reporting.measure.summary import LADDER, Report
from gridplan_cli._reporting.measure.tally import Stratum, Tally, TaskResult

_FIGURES = ("success", "interval", "range", "tasks", "errors")


@dataclass
class _Column:
    """A model's runs with the same settings, each on subsets of its own."""

    first: Report
    reports: dict[str, Report] = field(default_factory=dict)
    """By subset."""
    results: dict[bytes, TaskResult] = field(default_factory=dict)

    def takes(self, report: Report) -> bool:
        alike = all(report.get(key) == self.first.get(key) for key in ("model", "settings"))
        return (
            bool(report["model"]) and alike and not self.reports.keys() & report["subsets"].keys()
        )

    def figures(self, subset: str, tier: str | None) -> Report | None:
        found = self.reports[subset]["subsets"][subset] if subset in self.reports else None
        found = found and (found if tier is None else found["tiers"].get(tier))
        return found and {name: found[name] for name in _FIGURES}

    def level(self, tier: str | None) -> Report | None:
        report = self.reports.get(LADDER)
        return report and (report["level"] if tier is None else report["levels"].get(tier))

    def tokens(self, subset: str) -> float | None:
        report = self.reports.get(subset)
        return report["subsets"][subset]["tokens"]["mean"]["completion"] if report else None


def tabulate(runs: Sequence[tuple[Report, Tally]]) -> Report:
    """Each model is compared with the first, on the tasks that the two share."""
    columns: list[_Column] = []
    for report, tally in runs:
        if not (column := next((each for each in columns if each.takes(report)), None)):
            columns.append(column := _Column(report))
        column.reports |= dict.fromkeys(report["subsets"], report)
        column.results |= tally.results
    first, *others = columns
    pairings = [paired(first.results, other.results) for other in others]
    shared = [it.stratum for k, it in first.results.items() if all(k in c.results for c in others)]
    counts = Counter((it.subset, tier) for it in shared for tier in (None, it.tier))
    strata = in_order({stratum for _, tally in runs for stratum in tally.outcomes})

    def row(subset: str, tier: str | None) -> Report:
        def within(pairing: Mapping[Stratum, Pairs]) -> Report | None:
            return difference(
                [v for k, v in pairing.items() if k.subset == subset and tier in (None, k.tier)]
            )

        return {
            "subset": subset,
            "tier": tier,
            "shared": counts[subset, tier],
            "figures": [column.figures(subset, tier) for column in columns],
            "differences": list(map(within, pairings)),
            **({"levels": [column.level(tier) for column in columns]} if subset == LADDER else {}),
            **({"tokens": [column.tokens(subset) for column in columns]} if tier is None else {}),
        }

    places = dict.fromkeys((it.subset, tier) for it in strata for tier in (None, it.tier))
    return {
        "models": _labels([column.first for column in columns]),
        "shared": len(shared),
        "rows": [row(*place) for place in places],
    }


def _labels(reports: Sequence[Report]) -> list[str]:
    """A model's name, with its view if they differ, and its run's where that is not enough."""
    views = [report.get("settings", {}).get("view", TEXT) for report in reports]
    models = [
        f"{report['model']}, {view}" if report["model"] and len(set(views)) > 1 else report["model"]
        for report, view in zip(reports, views, strict=True)
    ]
    names, labels = Counter(models), []
    for report, model in zip(reports, models, strict=True):
        place = Path(report.get("run") or report["replies"]).name
        labels.append(place if not model else f"{model} ({place})" if names[model] > 1 else model)
    return labels
