"""Which tasks a run takes and how it scores them, whatever the version of verifiers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, SupportsIndex

from gridplan._errors import DatasetError, GridplanError
from gridplan._grading.grading import checked_reward, has_turns
from gridplan_schema._validation import brief
from .dataset import DatasetName, Source, open_dataset
from .slices import WHOLE, Difficulty, Slice, Tiers, read_slice

ALL = "all"
DEFAULT_SUBSET = "route"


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

    @cached_property
    def seconds(self) -> float:
        """How long a rollout may take in verifiers, unless the user says otherwise."""
        recipe = (self.source.manifest["recipe"] or {}).get("subsets", {})
        levelled = "levels" in recipe.get(self.subset, {})
        first = next(self.source.rows(self.subset, self.split)) if levelled else {}
        return seconds_for(self.subset, levelled, first.get("kind"))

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


def seconds_for(subset: str, levelled: bool, kind: object) -> float:
    if levelled:
        return 4 * 3600.0 if has_turns(kind) else 3600.0
    return 60.0 if subset == DEFAULT_SUBSET else 600.0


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
    if n_samples is not None and (n_samples := whole_argument("n_samples", n_samples)) < 1:
        raise GridplanError(f"n_samples is {brief(n_samples)}; give 1 or more, or None for all")
    source, part = open_dataset(dataset), read_slice(tiers, difficulty)
    seed = whole_argument("seed", seed)
    selection = Selection(source, subset, split, n_samples, seed, reward, part, thinking)
    # Counting refuses an unknown split, and a slice that holds no task.
    _ = selection.size
    return selection


def whole_argument(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise GridplanError(f"{name} is {brief(value)}; give a whole number")
    return int(value)


def chosen_subsets(names: Sequence[str], like: Selection) -> list[Selection]:
    """The named subsets in the dataset's order, each with those of the tiers that it has.

    `all` passes over a subset that has none of the tasks asked for. A named one is refused.
    """
    source = like.source
    known, found, errors = list(source.manifest["subsets"]), [], []
    named = [name for name in names if name != ALL or name in known]
    for name in named:
        source.entry(name, like.split)
    for name in known if len(named) < len(names) else [each for each in known if each in named]:
        try:
            there = source.entry(name, like.split)["tiers"]
            own = tuple(tier for tier in like.part.tiers or () if tier in there)
            part = like.part._replace(tiers=own or like.part.tiers)
            _ = (selection := replace(like, subset=name, part=part)).size
            found.append(selection)
        except DatasetError as error:
            if name in named:
                raise
            errors.append(error)
    if not found:
        raise errors[0]
    if unused := set(like.part.tiers or ()) - {t for it in found for t in it.part.tiers or ()}:
        _ = replace(found[0], part=Slice(tuple(sorted(unused)), like.part.difficulty)).size
    return found
