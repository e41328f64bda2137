"""Strata, the smallest groups of generated tasks, with their samplers, filters and seeds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256, shake_256
from time import thread_time
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan import GridplanError
from gridplan._grading.registry import rules_of
from gridplan._grading.reply import Reply
from gridplan._grading.rules import P, Task
from gridplan_builder._tasks.maker import Policy, Solution, maker_of
from gridplan_builder._tasks.rows import fingerprint_of, share_of, solved_row
from gridplan_builder._tasks.search import TooLarge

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


MAX_FRUITLESS_SECONDS = 60
_FRUITLESS: dict[str, tuple[float, str]] = {}
"""By level, this process's CPU time since its last row, and why. It never affects a row."""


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
        """Skips a draw that is too large for the solver. Raises after too long without a row."""
        level = f"{tier}, difficulty {stratum.difficulty}"
        for seed in seeds.tolist():
            if self.share_of_seed and self.share_of_seed(seed) != share:
                continue
            began = thread_time()
            seconds, cause = _FRUITLESS.pop(level, (0.0, "does not meet the level's conditions"))
            try:
                if found := self._draw(stratum, tier, seed, share):
                    yield found
                    continue
            except TooLarge as error:
                cause = error.cause
            if (seconds := seconds + thread_time() - began) > MAX_FRUITLESS_SECONDS:
                raise GridplanError(
                    f"{level} gave no task in {MAX_FRUITLESS_SECONDS} seconds, as a draw {cause}; "
                    "make that level smaller, loosen its parameters, or name fewer filters"
                )
            _FRUITLESS[level] = seconds, cause

    def _draw(self, stratum: Stratum, tier: str, seed: int, share: str) -> Sample | None:
        kind, difficulty = stratum.kind, stratum.difficulty
        if (spec := self.propose(seed, difficulty)) is None:
            return None
        problem = rules_of(kind).parse(spec)
        mark = fingerprint_of(kind, problem)
        if share_of(mark) != share:
            return None
        solution = (self.solve or maker_of(kind).solve)(problem)
        if solution is None or not self.accept(problem, solution):
            return None
        return mark, solved_row(kind, tier, difficulty, seed, spec, problem, solution)


def defeats(kind: str, filters: Mapping[str, Policy[P]], problem: P, best: Solution) -> bool:
    """Whether the kind's own judge fails every filter's answer to the problem.

    A released sampler's filters decide which rows it gives, so they never change.
    """
    task, judge = Task(problem, best.optimum, best.answer, ""), rules_of(kind).judge
    answers = (policy(problem) for policy in filters.values())
    return not any(each and judge(task, Reply(each, False, each)).success for each in answers)


VARIANTS = 64
_PAGE = 1024
_FREE_BITS = np.uint64(2**53 - VARIANTS)


def public_key(seed: int) -> bytes:
    return sha256(f"gridplan seed {seed}".encode()).digest()


def stream_key(key: bytes, *names: object) -> bytes:
    return sha256(key + "/".join(map(str, names)).encode()).digest()


def variant_of(strata: Sequence[Stratum], index: int) -> int:
    """A stratum's place among those of its tier with the same kind and difficulty."""
    mine = strata[index].kind, strata[index].difficulty
    return sum((each.kind, each.difficulty) == mine for each in strata[:index])


def stratum_of(strata: Sequence[Stratum], kind: str, difficulty: int, seed: int) -> Stratum | None:
    alike = [each for each in strata if (each.kind, each.difficulty) == (kind, difficulty)]
    return alike[seed % VARIANTS] if seed % VARIANTS < len(alike) else None


def seed_range(key: bytes, variant: int, start: int, stop: int) -> Seeds:
    """Seeds `start` to `stop` of a stream. No seed reveals the key or another seed."""
    pages = range(start // _PAGE, -(-stop // _PAGE))
    stream = b"".join(shake_256(key + page.to_bytes(8)).digest(8 * _PAGE) for page in pages)
    words = np.frombuffer(stream, "<u8")[start % _PAGE :][: stop - start]
    return np.asarray(words & _FREE_BITS | np.uint64(variant))


def share_of_seed(seed: int) -> str:
    """The split that a seed draws tasks for.

    A sampler of expensive tasks checks this first, so that it solves none for another split.
    """
    return share_of((seed // VARIANTS).to_bytes(8))
