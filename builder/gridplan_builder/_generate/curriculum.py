"""Tasks whose difficulty follows the learner, by the rule of RLVE (Zeng and others, 2025)."""

from collections.abc import Mapping
from typing import Any, Self

from gridplan import GridplanError
from gridplan._data.selection import whole_argument
from gridplan._data.slices import MAX_DIFFICULTY, Tiers
from gridplan._grading.grading import Row
from gridplan_schema._validation import brief
from .streaming import RecipePath, TaskSource

STATE_VERSION = 1
# Judging each eight prompts afresh would sooner or later pass a learner on luck.
REMEMBERED = 32


class Curriculum:
    """An endless iterator of rows, which takes the tiers in turn.

    A row comes from one of a tier's last `window` open levels. The next level opens when the mean
    reward on the latest prompts of the top one, at least `prompts` of them, reaches `threshold`.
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
    ) -> None:
        self._prompts = whole_argument("prompts", prompts)
        self._window = whole_argument("window", window)
        if not 0 < threshold <= 1 or min(self._prompts, self._window) < 1:
            raise GridplanError(
                "threshold must be above 0 and at most 1, and prompts and window 1 or more"
            )
        self._draws = TaskSource(subset, tiers, (1, MAX_DIFFICULTY), seed, recipe)
        self._threshold = threshold
        self._ladders = {
            tier.name: sorted({stratum.difficulty for stratum in tier.strata})
            for tier in self._draws.tiers
        }
        self._identity = {"version": STATE_VERSION, "subset": subset, "seed": int(seed)}
        self._drawn = 0
        self._levels = {tier: levels[0] for tier, levels in self._ladders.items()}
        self._recent: dict[str, dict[str, list[float]]] = {tier: {} for tier in self._ladders}
        """For each tier, by prompt of its top level: the sum of the rewards, and their number."""

    @property
    def levels(self) -> dict[str, int]:
        """The highest level now open in each tier."""
        return dict(self._levels)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        tier = self._draws.tiers[self._drawn % len(self._draws.tiers)]
        opened = [n for n in self._ladders[tier.name] if n <= self._levels[tier.name]]
        opened = opened[-self._window :]
        level = opened[int(self._draws.random(self._drawn, "level") * len(opened))]
        among = [n for n, stratum in enumerate(tier.strata) if stratum.difficulty == level]
        row = self._draws.row_among(self._drawn, tier, among)
        self._drawn += 1
        return row

    def observe(self, row: Row, reward: float) -> None:
        """`reward` is one rollout's success, 0 or 1, or the mean of a prompt's rollouts.

        Rows of other tiers, and of levels below the top, are ignored.
        """
        if not hasattr(reward, "__float__") or not 0 <= reward <= 1:
            raise GridplanError(f"reward is {brief(reward)}; give a success rate from 0 to 1")
        tier, level = row["tier"], row["difficulty"]
        if self._levels.get(tier) != level or level == self._ladders[tier][-1]:
            return
        # A low level repeats its tasks, and the seed tells one draw from another.
        recent = self._recent[tier]
        prompt = f"{row['id']} {row.get('seed')}"
        total, count = recent.get(prompt, (0, 0))
        recent[prompt] = [total + float(reward), count + 1]
        if len(recent) > max(REMEMBERED, self._prompts):
            del recent[next(iter(recent))]
        mean = sum(total / count for total, count in recent.values()) / len(recent)
        if len(recent) >= self._prompts and mean >= self._threshold - 1e-9:
            self._levels[tier] = min(each for each in self._ladders[tier] if each > level)
            recent.clear()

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
