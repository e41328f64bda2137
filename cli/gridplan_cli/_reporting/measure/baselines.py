"""What the baselines score on a run's own tasks, for any grouping of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from gridplan_builder._tasks import ESSAY, baseline_scores, maker_of, mean_scores
from gridplan_cli._reporting.measure.tally import Stratum

MIN_FITTED_TASKS = 100


class Baselines:
    def __init__(self, tasks: Sequence[tuple[Stratum, dict[str, Any]]]) -> None:
        strata, rows = {row["id"]: stratum for stratum, row in tasks}, [row for _, row in tasks]
        self._scores = mean_scores(baseline_scores(rows), lambda row: strata[row["id"]])
        # A split's baseline is fitted to the tasks that it is scored on, and would ace a handful.
        kinds = Counter(row["kind"] for row in rows)
        few = [kind for kind, count in kinds.items() if count < MIN_FITTED_TASKS]
        self._left_out = {ESSAY, *(name for kind in few for name in maker_of(kind).split_baselines)}
        self._sizes = Counter(strata.values())

    def on(self, strata: Collection[Stratum]) -> dict[str, float]:
        """Each baseline's share of those tasks solved, best first."""
        solved: dict[str, int] = defaultdict(int)
        for stratum in strata:
            for name, share in self._scores.get(stratum, {}).items():
                if name not in self._left_out:
                    solved[name] += round(share * self._sizes[stratum])
        tasks = sum(self._sizes[stratum] for stratum in strata)
        ranked = sorted(solved, key=lambda name: (-solved[name], name))
        return {name: solved[name] / tasks for name in ranked}


class BaselineCache:
    """The runs of a study mostly share their tasks, and baselines are slow on large ones."""

    def __init__(self) -> None:
        self._found: dict[frozenset[tuple[Stratum, str]], Baselines] = {}

    def on(self, tasks: Sequence[tuple[Stratum, dict[str, Any]]]) -> Baselines:
        key = frozenset((stratum, row["id"]) for stratum, row in tasks)
        if key not in self._found:
            self._found[key] = Baselines(tasks)
        return self._found[key]
