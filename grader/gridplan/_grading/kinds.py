"""A kind of task, and the kinds that are installed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from gridplan._errors import GridplanError, TaskError
from gridplan._grading.registry import Registry, loaded
from gridplan._grading.rules import Rules
from gridplan_schema._validation import add_schema, brief, unknown

SCHEMA_PARTS = ("spec", "optimum", "answer")


@dataclass(frozen=True)
class Kind:
    """`rules` and `maker` may each be a text `module:NAME`, which is imported on first use."""

    name: str
    """Ends in a version, as in `hanoi-v1`. Once rows are stored, its rules never change."""
    rules: Rules[Any] | str
    maker: Any
    """A `gridplan_builder.kinds.Maker`. Grading never loads it."""
    schemas: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """JSON Schemas for `spec`, `optimum` and `answer`. One that is left out accepts anything."""

    def __post_init__(self) -> None:
        # A row's id adds 17 characters to the name, and may have 64.
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,41}-v[1-9][0-9]{0,2}", self.name):
            raise GridplanError(
                f"a kind is called {brief(self.name)}; use lower-case letters, digits and hyphens, "
                "and end in a version, as in hanoi-v1"
            )
        for part in self.schemas.keys() - SCHEMA_PARTS:
            raise GridplanError(f"{self.name}: {unknown('schema', part, SCHEMA_PARTS)}")


KINDS = Registry[Kind]("gridplan._kinds", "KINDS")


@cache
def rules_of(kind: str) -> Rules[Any]:
    if kind not in KINDS:
        raise TaskError(unknown_kind(kind))
    for part in SCHEMA_PARTS:
        add_schema(f"{kind}.{part}", KINDS[kind].schemas.get(part, {}))
    rules: Rules[Any] = loaded(KINDS[kind].rules)
    return rules


def load_maker(kind: str) -> Any:
    """The kind's `Maker`. Grading never needs it, so the builder is imported only here."""
    rules_of(kind)
    return loaded(KINDS[kind].maker)


def unknown_kind(kind: object) -> str:
    return (
        f"kind is unknown: {brief(kind)} is not installed. Install the package that adds it, "
        f"or upgrade gridplan. The installed kinds are {', '.join(KINDS)}"
    )
