"""Tasks whose difficulty follows the learner, by the rule of RLVE (Zeng and others, 2025)."""

import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from gridplan import GridplanError
from gridplan._data.selection import whole_argument
from gridplan._data.slices import MAX_DIFFICULTY, Tiers
from gridplan._data.views import TEXT
from gridplan._grading.grading import Row
from gridplan_schema._validation import brief, unknown
from .streaming import Draw, EndlessRows, RecipePath, TaskSource

STATE_VERSION = 1
# Success is measured on the latest prompts, and the evidence for it on all that are remembered.
LATEST, REMEMBERED = 32, 256
# With this log-likelihood ratio, a learner 10 points short of the threshold passes by luck about
# once in 30,000 rollouts.
EVIDENCE = 8


def evidence(results: Sequence[Sequence[float]], threshold: float) -> float:
    """Page's CUSUM statistic, for success a little above the threshold against well below it.

    Each result is a prompt's successes and rollouts, the latest last.
    """
    low, high = max(threshold - 0.1, threshold / 2), min(threshold + 0.05, 0.99)
    success, failure = math.log(high / low), math.log((1 - high) / (1 - low))
    return max(accumulate(success * won + failure * (n - won) for won, n in reversed(results)))


class Curriculum(EndlessRows):
    """An endless iterator of rows, which takes the tiers in turn.

    A row comes from one of a tier's last `window` open levels. The next level opens when success on
    the latest prompts of the top one, at least `prompts` of them, reaches `threshold`, and there
    have been enough rollouts to rule out luck. `jobs` other processes draw the same rows ahead.
    """

    def __init__(
        self,
        subset: str = "ladder",
        tiers: Tiers = None,
        seed: int = 0,
        *,
        recipe: RecipePath = None,
        threshold: float = 0.9,
        prompts: int = 8,
        window: int = 4,
        start_level: int | Mapping[str, int] = 1,
        view: str = TEXT,
        jobs: int = 0,
    ) -> None:
        self._prompts = whole_argument("prompts", prompts)
        self._window = whole_argument("window", window)
        if not 0 < threshold <= 1 or min(self._prompts, self._window) < 1:
            raise GridplanError(
                "threshold must be above 0 and at most 1, and prompts and window 1 or more"
            )
        source = TaskSource(subset, tiers, (1, MAX_DIFFICULTY), seed, recipe, view)
        self._threshold = threshold
        self._ladders = {
            tier.name: sorted({stratum.difficulty for stratum in tier.strata})
            for tier in source.tiers
        }
        self._identity = {"version": STATE_VERSION, "subset": subset, "seed": int(seed)}
        self._levels = self._first_levels(start_level)
        self._recent: dict[str, dict[str, list[float]]] = {tier: {} for tier in self._ladders}
        """For each tier, by prompt of its top level: the successes, and the rollouts."""
        self._process = os.getpid()
        super().__init__(source, jobs)

    def _first_levels(self, wanted: int | Mapping[str, int]) -> dict[str, int]:
        """A tier that lacks the level starts at its next one."""
        given = wanted if isinstance(wanted, Mapping) else dict.fromkeys(self._ladders, wanted)
        for tier, level in given.items():
            if tier not in self._ladders:
                raise GridplanError(f"start_level: {unknown('tier', tier, self._ladders)}")
            if not 1 <= whole_argument("start_level", level) <= (top := self._ladders[tier][-1]):
                raise GridplanError(f"start_level is {level}, and {tier} has levels 1 to {top}")
        return {
            tier: next(each for each in levels if each >= given.get(tier, 1))
            for tier, levels in self._ladders.items()
        }

    @property
    def levels(self) -> dict[str, int]:
        """The highest level now open in each tier."""
        return dict(self._levels)

    def __next__(self) -> dict[str, Any]:
        loader = sys.modules.get("torch.utils.data")
        if os.getpid() != self._process or (loader and loader.get_worker_info()):
            raise GridplanError(
                "this curriculum is a copy in a worker process, where no reward can reach it; use "
                "num_workers=0 with Curriculum(jobs=N), or create it in the process that trains"
            )
        return super().__next__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _process=os.getpid())

    def _chooser(self) -> Callable[[int], Draw]:
        source = self._source
        opened = [
            [each for each in levels if each <= self._levels[tier]][-self._window :]
            for tier, levels in self._ladders.items()
        ]

        def choose(index: int) -> Draw:
            tier = index % len(opened)
            level = opened[tier][source.pick(index, "level", [1] * len(opened[tier]))]
            strata = enumerate(source.tiers[tier].strata)
            return source.draw_among(index, tier, [n for n, it in strata if it.difficulty == level])

        return choose

    def observe(self, row: Row, reward: float, rollouts: int = 1) -> None:
        """`reward` is one rollout's success, 0 or 1, or the mean of `rollouts` of them.

        Rows of other tiers, and of levels below the top, are ignored.
        """
        if not hasattr(reward, "__float__") or not 0 <= reward <= 1:
            raise GridplanError(f"reward is {brief(reward)}; give a success rate from 0 to 1")
        if whole_argument("rollouts", rollouts) < 1:
            raise GridplanError(f"rollouts is {rollouts}; give 1 or more")
        tier, level = row["tier"], row["difficulty"]
        if self._levels.get(tier) != level or level == self._ladders[tier][-1]:
            return
        # A low level repeats its tasks, and the seed tells one draw from another.
        recent = self._recent[tier]
        prompt = f"{row['id']} {row.get('seed')}"
        total, count = recent.get(prompt, (0, 0))
        recent[prompt] = [total + float(reward) * int(rollouts), count + int(rollouts)]
        if len(recent) > max(REMEMBERED, self._prompts):
            del recent[next(iter(recent))]
        if self._has_mastered(list(recent.values())):
            self._levels[tier] = min(each for each in self._ladders[tier] if each > level)
            recent.clear()
            self._plan_ahead()

    def _has_mastered(self, results: Sequence[Sequence[float]]) -> bool:
        latest = [total / count for total, count in results[-max(LATEST, self._prompts) :]]
        return (
            len(latest) >= self._prompts
            and sum(latest) / len(latest) >= self._threshold - 1e-9
            and evidence(results, self._threshold) >= EVIDENCE
        )

    def state_dict(self) -> dict[str, Any]:
        """Plain JSON, from which a curriculum with the same arguments goes on exactly."""
        recent = {
            k: [[name, *sums] for name, sums in own.items()] for k, own in self._recent.items()
        }
        return {**self._identity, "drawn": self._drawn, "levels": self.levels, "recent": recent}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        try:
            theirs = {name: state[name] for name in self._identity}
            theirs["tiers"] = sorted(state["levels"])
            drawn, levels = int(state["drawn"]), {k: int(v) for k, v in state["levels"].items()}
            recent = {
                tier: {
                    str(name): [float(total), int(n)] for name, total, n in state["recent"][tier]
                }
                for tier in levels
            }
        except (AttributeError, LookupError, TypeError, ValueError):
            raise GridplanError("this is not a state that Curriculum.state_dict gave") from None
        for name, own in (self._identity | {"tiers": sorted(self._levels)}).items():
            if theirs[name] != own:
                raise GridplanError(
                    f"the state's {name} is {brief(theirs[name])}, not {brief(own)}"
                )
        for tier, level in levels.items():
            if level not in self._ladders[tier]:
                raise GridplanError(f"the state is at level {level} of {tier}; give its recipe")
        self._drawn, self._recent = drawn, recent
        self._levels = {tier: levels[tier] for tier in self._ladders}
        self._process = os.getpid()
        self._plan_ahead()
