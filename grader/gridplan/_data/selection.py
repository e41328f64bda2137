"""Which tasks a run takes and how it scores them, whatever the version of verifiers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, SupportsIndex

from gridplan._data.dataset import DatasetName, Source, open_dataset
from gridplan._data.slices import WHOLE, Difficulty, Slice, Tiers, read_slice
from gridplan._errors import GridplanError
from gridplan._grading import checked_reward
from gridplan_schema._validation import brief

SECONDS = {"route": 60.0, "ladder": 3600.0}
OTHER_SECONDS = 600.0


@dataclass(frozen=True)
class Selection:
    source: Source
    subset: str
    split: str
    n_samples: int | None
    seed: int
    reward: str
    part: Slice = WHOLE
    thinking: bool = False
    """Whether the chat template opens the thinking."""

    @property
    def digest(self) -> str:
        return str(self.source.entry(self.subset, self.split)["digest"])

    @cached_property
    def size(self) -> int:
        """The number of rows in the slice, before any sample. Raises `DatasetError` for none."""
        if not self.part.is_whole:
            return len(self.source.positions(self.subset, self.split, self.part))
        return int(self.source.entry(self.subset, self.split)["rows"])

    @property
    def seconds(self) -> float:
        """How long an episode may take, unless the user says otherwise."""
        return SECONDS.get(self.subset, OTHER_SECONDS)

    def __str__(self) -> str:
        part = "" if self.part.is_whole else f" ({self.part})"
        return f"{self.subset}/{self.split}{part} of {self.source.label}, digest {self.digest}"

    def origin(self) -> dict[str, Any]:
        """Where the tasks are from, in terms that mean the same rows in any process."""
        place = {"subset": self.subset, "split": self.split}
        return {**place, "dataset": self.source.name, "digest": self.digest}

    def settings(self) -> dict[str, Any]:
        sample = {"n_samples": self.n_samples, "seed": self.seed}
        return {**self.origin(), **sample, **self.grading(), **self.part.settings()}

    def grading(self) -> dict[str, Any]:
        return {"reward": self.reward} | ({"thinking": True} if self.thinking else {})

    def rows(self) -> Iterator[dict[str, Any]]:
        return self.source.rows(self.subset, self.split, self.n_samples, self.seed, self.part)


def select(
    subset: str,
    split: str,
    dataset: DatasetName,
    n_samples: int | None = None,
    seed: int = 42,
    reward: str = "success",
    tiers: Tiers = None,
    difficulty: Difficulty = None,
    thinking: bool = False,
) -> Selection:
    """Checks the user's choice and pins its dataset, without reading a task."""
    checked_reward(reward)
    if n_samples is not None and (n_samples := _whole("n_samples", n_samples)) < 1:
        raise GridplanError(f"n_samples is {brief(n_samples)}; give 1 or more, or None for all")
    source, part = open_dataset(dataset), read_slice(tiers, difficulty)
    seed = _whole("seed", seed)
    selection = Selection(source, subset, split, n_samples, seed, reward, part, thinking)
    # Counting refuses an unknown split, and a slice that holds no task.
    _ = selection.size
    return selection


def _whole(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise GridplanError(f"{name} is {brief(value)}; give a whole number")
    return int(value)
