"""What baselines solve on a run's own tasks, and the levels that the searches reach."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from gridplan_builder._dataset.known_scores import known, known_scores
from gridplan_builder._sampling.subsets import has_levels
from gridplan_builder._tasks.baselines import ESSAY, Scored, baseline_scores, mean_scores
from gridplan_builder._tasks.maker import maker_of
from ..read.rollouts import SplitOrigin
from .crossing import half_level, level_range
from .tally import TaskGroup

MIN_FITTED_TASKS = 100


class Baselines:
    def __init__(self, tasks: Sequence[tuple[TaskGroup, dict[str, Any]]]) -> None:
        strata, rows = {row["id"]: stratum for stratum, row in tasks}, [row for _, row in tasks]
        # A split's baseline is fitted to the tasks that it is scored on, and would ace a handful.
        kinds = Counter(row["kind"] for row in rows)
        few = [kind for kind, count in kinds.items() if count < MIN_FITTED_TASKS]
        self._left_out = {ESSAY, *(name for kind in few for name in maker_of(kind).split_baselines)}
        stored, large, others = [], [], []
        for row in rows:
            if row["kind"] in few and (scores := known_scores(row["kind"], row["id"])):
                stored.append(Scored(row, scores))
            elif has_levels(strata[row["id"]].subset):
                large.append(row)
            else:
                others.append(row)
        # The wide searches take seconds on a large task, so with levels they count only if stored.
        scored = [*stored, *baseline_scores(large, searches=False), *baseline_scores(others)]
        self._scores = mean_scores(scored, lambda row: strata[row["id"]])
        self._sizes = Counter(strata.values())

    def on(self, strata: Iterable[TaskGroup]) -> dict[str, Any]:
        """Each baseline's share solved of the tiers in which it applies, best first, and the share
        that the best baseline of each tier solves."""
        sizes = Counter[tuple[str, str]]()
        by_tier = defaultdict[tuple[str, str], Counter[str]](Counter)
        for stratum in strata:
            tier, size = (stratum.subset, stratum.tier), self._sizes[stratum]
            sizes[tier] += size
            for name, share in self._scores.get(stratum, {}).items():
                if name not in self._left_out:
                    by_tier[tier][name] += round(share * size)
        solved, tasks = Counter[str](), Counter[str]()
        for tier, counts in by_tier.items():
            solved.update(counts)
            tasks.update(dict.fromkeys(counts, sizes[tier]))
        shares = {name: solved[name] / tasks[name] for name in tasks}
        best = sum(max(counts.values()) for counts in by_tier.values())
        return {
            "baselines": dict(sorted(shares.items(), key=lambda item: (-item[1], item[0]))),
            "best_baseline": best / sizes.total() if sizes.total() else None,
        }


BaselineCache = dict[frozenset[tuple[TaskGroup, str]], Baselines]
"""By tasks. The runs of a study mostly share them, and baselines are slow on large ones."""


def scale_of(data: Iterable[SplitOrigin], tiers: Collection[str]) -> dict[str, dict[str, Any]]:
    """By tier, each search's 50% level on the release's dev split, if the run has those levels."""
    scale: dict[str, dict[str, Any]] = defaultdict(dict)
    for origin in data:
        dataset, subset, _, digest = origin
        fresh = dataset is None and origin.is_fresh
        if subset in known()["digests"] and (fresh or digest == known()["digests"][subset]):
            for tier, searches in known()["searches"][subset].items():
                for name, levels in searches.items() if tier in tiers else ():
                    found = half_level({(tier, int(k)): (n, won) for k, (n, won) in levels.items()})
                    scale[tier][name] = found | {"range": level_range(found, found)}
    return dict(scale)
