"""Any number of runs as one table of models by subsets and tiers, and each pair compared."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from gridplan._data.views import TEXT
from ..wording import letter, run_path, tools_remark
from .calls import call_figures
from .crossing import level_gap, level_of, ranked_subsets
from .estimates import paired_difference, success_interval
from .summary import Report
from .tally import Example, Tally, TaskResult, in_order, tier_names

MAX_OVERLAP = 0.1
_NO_GAP: Report = {"level_difference": None, "level_interval": None}
RowName = tuple[str, str | None]
"""A subset, and one of its tiers or all of them."""


def difference(
    first: Sequence[TaskResult], second: Sequence[TaskResult], unplaced: int
) -> dict[str, Any] | None:
    """The second less the first, task by task. `None` if there is no task.

    The range and the interval cover any result of the open rollouts, `unplaced` ones included.
    """
    if not (pairs := list(zip(first, second, strict=True))):
        return None
    graded = [b.success - a.success for a, b in pairs if a.replies and b.replies]
    least = Counter(b.range[0] - a.range[1] for a, b in pairs) + Counter({-1.0: unplaced})
    most = Counter(b.range[1] - a.range[0] for a, b in pairs) + Counter({1.0: unplaced})
    (lowest, (low, _)), (highest, (_, high)) = paired_difference(least), paired_difference(most)
    return {
        "tasks": len(pairs),
        "difference": fmean(graded) if graded else None,
        "interval": [low, high],
        "range": [lowest, highest],
        "better": sum(value > 0 for value in graded),
        "worse": sum(value < 0 for value in graded),
    }


@dataclass
class Model:
    """A model's runs with the same settings, each on tasks of its own."""

    letter: str
    reports: list[Report] = field(default_factory=list)
    results: dict[bytes, TaskResult] = field(default_factory=dict)
    places: dict[RowName, set[bytes]] = field(default_factory=lambda: defaultdict(set))
    unplaced: int = 0
    examples: list[Example] = field(default_factory=list)

    @property
    def adaptive(self) -> bool:
        return bool(self.reports[0]["adaptive"])

    def takes(self, report: Report, tally: Tally) -> bool:
        """Runs on the same tasks are repeats or checkpoints, and stay apart.

        An adaptive run has no score, so a fixed run would lose its own in the same column.
        """
        keys = "model", "settings", "adaptive"
        alike = all(report.get(key) == self.reports[0].get(key) for key in keys)
        shared = len(self.results.keys() & tally.results.keys())
        # The lowest levels have so few tasks that fresh ones repeat some by chance.
        by_chance = MAX_OVERLAP * len(tally.results) if self.adaptive else 0
        same_seed = report["adaptive"] and any(it["data"] == report["data"] for it in self.reports)
        return bool(report["model"]) and alike and shared <= by_chance and not same_seed

    def add(self, report: Report, tally: Tally) -> None:
        self.reports.append(report)
        self.results = tally.results | self.results
        self.unplaced += tally.unplaced
        self.examples += [*tally.by_task.items(), *tally.examples.items()]
        for key, task in tally.results.items():
            for tier in (None, task.stratum.tier):
                self.places[task.stratum.subset, tier].add(key)

    def on(self, keys: set[bytes]) -> list[TaskResult]:
        # Sums of floats depend on their order, and that of the rollouts is down to chance.
        return [self.results[key] for key in sorted(keys)]


def models_of(runs: Sequence[tuple[Report, Tally]]) -> list[Model]:
    """Also gives each report the `letter` of its model."""
    models: list[Model] = []
    for report, tally in runs:
        model = next((each for each in models if each.takes(report, tally)), None)
        if model is None:
            model = Model(letter(len(models)))
            models.append(model)
        model.add(report, tally)
        report["letter"] = model.letter
    return models


def tabulate(models: Sequence[Model]) -> Report:
    strata = in_order({task.stratum for model in models for task in model.results.values()})
    places = dict.fromkeys((it.subset, tier) for it in strata for tier in (None, it.tier))
    ranked = ranked_subsets(strata) + [
        it.stratum.subset for m in models for it in m.results.values() if it.adaptive
    ]
    return {
        "models": _labels([model.reports[0] for model in models]),
        "adaptive": any(model.adaptive for model in models),
        "shared": len(set.intersection(*(set(model.results) for model in models))),
        "rows": [_row(models, place, place[0] in ranked) for place in places],
    }


def comparisons(models: Sequence[Model]) -> Iterator[Report]:
    """One for every pair of models that have a task in common, or else a level to compare."""
    for first, second in combinations(models, 2):
        shared = first.results.keys() & second.results.keys()
        compare = _by_level_alone if first.adaptive or second.adaptive else _paired
        if found := compare(first, second, shared):
            whole, tiers = found
            unpaired = len(first.results.keys() ^ second.results.keys())
            letters = {"first": first.letter, "second": second.letter}
            yield letters | whole | {"unpaired": unpaired, "tiers": tiers}


def _paired(first: Model, second: Model, shared: set[bytes]) -> tuple[Report, Report] | None:
    """The difference on all the tasks, and by tier."""

    def on(keys: set[bytes]) -> Report | None:
        return difference(first.on(keys), second.on(keys), first.unplaced + second.unplaced)

    if not (whole := on(shared)):
        return None
    names = tier_names({first.results[key].stratum for key in shared})
    tiers = {name: shared & first.places[it.subset, it.tier] for it, name in names.items()}
    ranked = ranked_subsets(names)
    gap = _level_gap(first, second, (ranked[0], None), shared) if ranked else _NO_GAP
    return whole | gap, {name: on(keys) for name, keys in tiers.items()}


def _by_level_alone(
    first: Model, second: Model, shared: set[bytes]
) -> tuple[Report, Report] | None:
    for stratum in in_order({task.stratum for task in first.results.values()}):
        if stratum.has_level and (stratum.subset, stratum.tier) in second.places:
            unknown = dict.fromkeys(("difference", "interval", "range", "better", "worse"))
            gap = _level_gap(first, second, (stratum.subset, None), shared)
            return {"tasks": len(shared), **unknown, **gap}, {}
    return None


def _level_gap(first: Model, second: Model, place: RowName, shared: set[bytes]) -> Report:
    """In the tiers with a level that both have tried. Two fixed runs count only `shared` tasks."""

    def tasks(model: Model, rival: Model) -> list[TaskResult]:
        keys = model.places.get(place, set())
        own = model.on(keys if model.adaptive or rival.adaptive else keys & shared)
        tried = (it for it in own if (it.stratum.subset, it.stratum.tier) in rival.places)
        return [it for it in tried if it.stratum.has_level]

    one, other = tasks(first, second), tasks(second, first)
    known = one and other and not (first.unplaced or second.unplaced)
    return level_gap(one, other) if known else _NO_GAP


def _row(models: Sequence[Model], place: RowName, ranked: bool) -> Report:
    """Every score rests on the same tasks: those of all the models that have any in this place.

    An adaptive run has no score, and its level rests on its own tasks.
    """
    fixed = [it.places[place] for it in models if place in it.places and not it.adaptive]
    shared = set.intersection(*fixed) if fixed else set()
    tasks = []
    for model in models:
        keys = model.places.get(place, set())
        tasks.append(model.on(keys if model.adaptive else keys & shared))
    scored = [[] if model.adaptive else own for model, own in zip(models, tasks, strict=True)]
    first, *others = models
    row: Report = {
        "subset": place[0],
        "tier": place[1],
        "shared": len(shared),
        "figures": [
            _figures(own, model.unplaced, len(models) > 1)
            for model, own in zip(models, scored, strict=True)
        ],
        "differences": [
            difference(scored[0], own, first.unplaced + model.unplaced)
            if scored[0] and own
            else None
            for model, own in zip(others, scored[1:], strict=True)
        ],
    }
    if ranked:
        levelled = ([task for task in own if task.stratum.has_level] for own in tasks)
        row["levels"] = [
            level_of(own) if own and not model.unplaced else None
            for model, own in zip(models, levelled, strict=True)
        ]
        row["level_differences"] = [_level_gap(first, it, place, shared) for it in others]
    if place[1] is None:
        row["tokens"] = list(map(_mean_tokens, scored))
        row["tool_calls"] = list(map(call_figures, scored))
    return row


def _figures(tasks: Sequence[TaskResult], unplaced: int, by_task: bool) -> Report | None:
    """With `by_task` each task has one weight, as in a paired difference, and else each reply."""
    if not tasks:
        return None
    graded = [task for task in tasks if task.replies]
    weights = [1 if by_task else task.replies + task.open for task in tasks] + [unplaced]
    success = None
    if graded:
        shares = [task.success for task in graded]
        success = fmean(shares, [1 if by_task else task.replies for task in graded])
    scores = Counter((task.replies, task.solved) for task in graded)
    return {
        "success": success,
        "interval": list(success_interval(scores, success)) if graded else None,
        "range": [fmean([*(task.range[end] for task in tasks), end], weights) for end in (0, 1)],
        "tasks": len(graded),
        "errors": sum(task.open for task in tasks),
    }


def _mean_tokens(tasks: Sequence[TaskResult]) -> float | None:
    replies = sum(task.counted for task in tasks)
    return sum(task.tokens for task in tasks) / replies if replies else None


def _labels(reports: Sequence[Report]) -> list[str]:
    """A model's name, with its view if they differ and its tools, and else its run's name too."""
    views = [report.get("settings", {}).get("view", TEXT) for report in reports]
    models = []
    for report, view in zip(reports, views, strict=True):
        remarks = (f", {view}" if len(set(views)) > 1 else "") + tools_remark(report)
        models.append(report["model"] + remarks if report["model"] else "")
    names = [Path(run_path(report)).name for report in reports]
    labels = []
    for report, model, name in zip(reports, models, names, strict=True):
        place = name if names.count(name) == 1 else run_path(report)
        labels.append(f"{model} ({place})" if model and models.count(model) > 1 else model or place)
    return labels
