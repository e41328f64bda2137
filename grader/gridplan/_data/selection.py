"""Which tasks a run takes and how it scores them, whatever the harness or the trainer."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any, Self, SupportsIndex

from gridplan._errors import DatasetError, GridplanError
from gridplan._grading.grading import checked_reward, has_turns
from gridplan_schema._validation import brief
from .dataset import DatasetName, Source, open_dataset
from .slices import WHOLE, Difficulty, Slice, Tiers, read_slice

ALL = "all"
DEFAULT_SUBSET = "route"

_log = logging.getLogger("gridplan")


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
    def positions(self) -> Any:
        """The indices of the slice's rows in the split."""
        if self.part.is_whole:
            return range(self.source.entry(self.subset, self.split)["rows"])
        return self.source.positions(self.subset, self.split, self.part)

    @property
    def size(self) -> int:
        """The number of rows in the slice, before any sample."""
        return len(self.positions)

    def checked(self) -> Self:
        """Raises `DatasetError` for an unknown split, and for a slice that holds no task."""
        _ = self.positions
        return self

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

    def batches(self) -> Iterator[Any]:
        """Arrow tables of the slice, in order, or of the sample that `seed` fixes."""
        if self.n_samples is None:
            return self.source.batches(self.subset, self.split, self.part)
        picks = [int(self.positions[at]) for at in _sample(self.size, self.n_samples, self.seed)]
        return iter([self.source.take(self.subset, self.split, picks)])

    def rows(self) -> Iterator[dict[str, Any]]:
        return (row for batch in self.batches() for row in batch.to_pylist())


def _sample(size: int, n_samples: int, seed: int) -> Iterator[int]:
    if n_samples > size:
        _log.warning("n_samples is %d, but there are only %d tasks; taking all", n_samples, size)
    # A partial shuffle on `random()`, the one method that Python keeps the same across versions.
    rng = Random(seed)
    moved: dict[int, int] = {}
    for slot in range(min(n_samples, size)):
        other = slot + int(rng.random() * (size - slot))
        yield moved.get(other, other)
        moved[other] = moved.get(slot, slot)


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
    tiers: Tiers = None,
    difficulty: Difficulty = None,
    reward: str = "success",
    thinking: bool = False,
) -> Selection:
    """Checks the user's choice and pins its dataset, without reading a task."""
    checked_reward(reward)
    if n_samples is not None:
        n_samples = whole_argument("n_samples", n_samples)
        seed = whole_argument("seed", seed)
        if n_samples < 1:
            raise GridplanError(f"n_samples is {brief(n_samples)}; give 1 or more, or None for all")
    source, part = open_dataset(dataset), read_slice(tiers, difficulty)
    selection = Selection(source, subset, split, n_samples, seed, reward, part, thinking).checked()
    _log.info("%s", selection)
    return selection


def whole_argument(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise GridplanError(f"{name} is {brief(value)}; give a whole number")
    return int(value)


def chosen_subsets(names: Sequence[str], like: Selection) -> list[Selection]:
    """The named subsets in the dataset's order, each with those of the tiers that it has.

    `all` passes over a subset that has none of the tasks asked for. A named one is refused.
    """
    known = like.source.manifest["subsets"]
    named = [name for name in names if name != ALL or name in known]
    wants_all = len(named) < len(names)
    for name in named:
        like.source.entry(name, like.split)
    tiers = like.part.tiers or ()
    found, errors = [], []
    for name in (each for each in known if wants_all or each in named):
        try:
            there = like.source.entry(name, like.split)["tiers"]
            own = tuple(tier for tier in tiers if tier in there)
            part = like.part._replace(tiers=own) if own else like.part
            found.append(replace(like, subset=name, part=part).checked())
        except DatasetError as error:
            if name in named:
                raise
            errors.append(error)
    if not found:
        raise errors[0]
    if unused := set(tiers) - {tier for each in found for tier in each.part.tiers or ()}:
        replace(found[0], part=like.part._replace(tiers=tuple(sorted(unused)))).checked()
    return found
