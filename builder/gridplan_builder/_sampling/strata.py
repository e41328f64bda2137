"""Strata, the smallest groups of generated tasks, and the samplers that fill them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan._grading.kinds import rules_of
from gridplan_builder._tasks.maker import Solution, maker_of
from gridplan_builder._tasks.rows import solved_row
from gridplan_builder._tasks.splits import fingerprint_of, share_of

DIFFICULTIES = range(1, 6)

Seeds = NDArray[np.uint64]
Sample = tuple[bytes, dict[str, Any]]
"""A row with its fingerprint."""


class Sampler(Protocol):
    @property
    def batch(self) -> int:
        """The most seeds in one unit of work: about a fifth of a second's worth."""

    def sample(self, stratum: "Stratum", tier: str, seeds: Seeds, share: str) -> Iterator[Sample]:
        """In order, the rows that pass and fall in `share`. Each depends on its seed alone."""


@dataclass(frozen=True)
class Stratum:
    """Tasks of one kind and difficulty in a tier.

    Up to 64 strata of a tier may have the same kind and difficulty; a seed's low bits tell them
    apart by their order. That is how a tier gets exact shares of labels, lengths or styles.
    """

    kind: str
    difficulty: int
    sampler: Sampler
    weight: int = 1
    label: str = ""
    filters: tuple[str, ...] = ()
    """The baselines that fail on its tasks by construction."""
    patience: int = 0
    """If set, a build gives up once this many draws in a row, within its split, bring no task."""


@dataclass(frozen=True)
class RejectionSampler:
    """Draws a spec, drops it if it belongs to another split, and only then solves and judges it."""

    propose: Callable[[int, int], Any]
    """Seed and difficulty to a spec in plain JSON values with whole numbers as `int`, or `None`."""
    accept: Callable[[Any, Solution], bool] = lambda problem, solution: True
    """Whether the solved problem is hard enough to keep."""
    share_of_seed: Callable[[int], str] | None = None
    """For real data that is divided among the splits: the share whose data this seed draws on."""
    solve: Callable[[Any], Solution | None] | None = None
    """In place of the maker's solver, to give up early (`None`) on a problem not worth solving."""
    batch: int = 256

    def sample(self, stratum: Stratum, tier: str, seeds: Seeds, share: str) -> Iterator[Sample]:
        kind, difficulty = stratum.kind, stratum.difficulty
        parse, solve = rules_of(kind).parse, self.solve or maker_of(kind).solve
        for seed in seeds.tolist():
            if self.share_of_seed and self.share_of_seed(seed) != share:
                continue
            if (spec := self.propose(seed, difficulty)) is None:
                continue
            problem = parse(spec)
            mark = fingerprint_of(kind, problem)
            if share_of(mark) != share:
                continue
            solution = solve(problem)
            if solution is not None and self.accept(problem, solution):
                yield mark, solved_row(kind, tier, difficulty, seed, spec, problem, solution)
