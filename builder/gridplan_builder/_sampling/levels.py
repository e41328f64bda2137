"""Tiers with levels: their parameters, and the strata made from them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import signature
from random import Random
from typing import Any, TypeVar

from gridplan import GridplanError
from gridplan._grading.registry import rules_of
from gridplan_builder._tasks.rows import fingerprint_of, read_spec, share_of
from gridplan_schema._validation import unknown
from .strata import RejectionSampler, Sampler, Stratum, share_of_seed

T = TypeVar("T")

Range = Sequence[int]
"""The least and the greatest, both included."""

# A level's parameters may admit no task, and the user should hear of it within minutes.
MAX_FAILED_DRAWS = 800


@dataclass(frozen=True, kw_only=True)
class Level:
    """A level's parameters. Each tier adds its own, which its subset's schema describes."""

    filters: Sequence[str] | None = None
    runs: int = 24
    """How often a filter must fail, with other ties or from another start each time."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "filters" and isinstance(value, list) and value[0] > value[1]:
                raise GridplanError(f"{name} is {value}; give the smaller number first")

    def chosen(self, filters: Mapping[str, T]) -> dict[str, T]:
        """Those of the tier's filters that this level names: all, if it names none."""
        for name in self.filters or ():
            if name not in filters:
                raise GridplanError(unknown("filter", name, filters))
        return {k: v for k, v in filters.items() if self.filters is None or k in self.filters}


def level_stratum(kind: str, number: int, sampler: Sampler, filters: Iterable[str]) -> Stratum:
    return Stratum(kind, number, sampler, filters=tuple(filters), patience=MAX_FAILED_DRAWS)


def level_sampler(
    kind: str, sample: Callable[..., Any]
) -> Callable[[int, Mapping[str, Any]], Stratum]:
    """A tier with levels, from `sample(rng, **parameters)`, which gives a spec or `None`."""

    def level(number: int, parameters: Mapping[str, Any]) -> Stratum:
        try:
            signature(sample).bind(None, **parameters)
        except TypeError as error:
            raise GridplanError(str(error)) from None
        propose = partial(_sampled_spec, kind, sample, parameters)
        return level_stratum(kind, number, RejectionSampler(propose, batch=64), ())

    return level


def _sampled_spec(
    kind: str, sample: Callable[..., Any], parameters: Mapping[str, Any], seed: int, _: int
) -> Any:
    spec = sample(Random(seed), **parameters)
    return None if spec is None else read_spec(kind, spec)[0]


def in_share(kind: str, spec: Any, seed: int) -> bool:
    """Whether a spec hashes to the split that its seed draws tasks for."""
    return share_of(fingerprint_of(kind, rules_of(kind).parse(spec))) == share_of_seed(seed)
