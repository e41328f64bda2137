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
        stored = {
            row["id"]: Scored(row, scores)
            for row in rows
            if row["kind"] in few and (scores := known_scores(row["kind"], row["id"]))
        }
        # The wide searches take seconds on a large task, so with levels they count only if stored.
        others = [row for row in rows if row["id"] not in stored]
        slow = {row["id"] for row in others if has_levels(strata[row["id"]].subset)}
        scored = [
            *stored.values(),
            *baseline_scores([row for row in others if row["id"] in slow], searches=False),
            *baseline_scores([row for row in others if row["id"] not in slow]),
        ]
        self._scores = mean_scores(scored, lambda row: strata[row["id"]])
        self._sizes = Counter(strata.values())

    def on(self, strata: Collection[TaskGroup]) -> dict[str, float]:
        """Each baseline's share solved of the tiers in which it applies, best first."""
        solved, tasks = Counter[str](), Counter[str]()
        for size, counts in self._by_tier(strata):
            solved.update(counts)
            tasks.update(dict.fromkeys(counts, size))
        shares = {name: solved[name] / tasks[name] for name in tasks}
        return dict(sorted(shares.items(), key=lambda item: (-item[1], item[0])))

    def best(self, strata: Collection[TaskGroup]) -> float | None:
        """The share of those tasks that the best baseline of each one's tier solves."""
        tiers = self._by_tier(strata)
        tasks = sum(size for size, _ in tiers)
        solved = sum(max(counts.values(), default=0) for _, counts in tiers)
        return solved / tasks if tasks else None

    def _by_tier(self, strata: Collection[TaskGroup]) -> list[tuple[int, Counter[str]]]:
        """For each tier, its tasks and how many of them each baseline solves."""
        sizes = Counter[tuple[str, str]]()
        solved = defaultdict[tuple[str, str], Counter[str]](Counter)
        for stratum in strata:
            tier, size = (stratum.subset, stratum.tier), self._sizes[stratum]
            sizes[tier] += size
            for name, share in self._scores.get(stratum, {}).items():
                if name not in self._left_out:
                    solved[tier][name] += round(share * size)
        return [(size, solved[tier]) for tier, size in sizes.items()]


class BaselineCache:
    """The runs of a study mostly share their tasks, and baselines are slow on large ones."""

    def __init__(self) -> None:
        self._found: dict[frozenset[tuple[TaskGroup, str]], Baselines] = {}

    def on(self, tasks: Sequence[tuple[TaskGroup, dict[str, Any]]]) -> Baselines:
        key = frozenset((stratum, row["id"]) for stratum, row in tasks)
        if key not in self._found:
            self._found[key] = Baselines(tasks)
        return self._found[key]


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
