"""A kind of task, and finding kinds and subsets: the built-in ones, and those of other packages.

Both come from modules that list them. Only an entry point can add a module, so a row or a dataset
never chooses what is imported.
"""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from pkgutil import iter_modules, resolve_name
from typing import Any, TypeVar

from gridplan._errors import GridplanError, TaskError
from gridplan_schema._validation import add_schema, brief, unknown
from .rules import Rules

GROUP = "gridplan.kinds"
SCHEMA_PARTS = ("spec", "optimum", "answer")

_log = logging.getLogger("gridplan")

T = TypeVar("T")
"""Anything with a `name`."""


def loaded(value: Any) -> Any:
    """The object itself, or the one that a text of the form `module:NAME` refers to."""
    return resolve_name(value) if isinstance(value, str) else value


class Registry(Mapping[str, T]):
    """Other packages are imported only when a name is not built in, or all names are listed."""

    def __init__(self, package: str, attribute: str) -> None:
        self._package = package
        self._attribute = attribute

    @cached_property
    def built_in(self) -> dict[str, T]:
        names = (each.name for each in iter_modules(import_module(self._package).__path__))
        modules = (import_module(f"{self._package}.{name}") for name in names)
        return {it.name: it for module in modules for it in getattr(module, self._attribute, ())}

    @cached_property
    def _all(self) -> dict[str, T]:
        found = dict(self.built_in)
        for source, module in _installed_modules().items():
            for entry in getattr(module, self._attribute, ()):
                # A name that is taken keeps its rules, or stored results would change meaning.
                if found.setdefault(entry.name, entry) is not entry:
                    _log.warning("%s adds %s, but that name is taken", source, entry.name)
        return found

    def __getitem__(self, name: str) -> T:
        return self.built_in.get(name) or self._all[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


@cache
def _installed_modules() -> dict[str, object]:
    from importlib.metadata import entry_points

    modules = {}
    for point in sorted(entry_points(group=GROUP), key=lambda each: each.value):
        try:
            module = modules[point.value] = point.load()
        except Exception as error:
            # One broken package must not take the other kinds with it.
            _log.warning("%s, in the entry points %s, did not load: %r", point.value, GROUP, error)
        else:
            if not (hasattr(module, "KINDS") or hasattr(module, "SUBSETS")):
                _log.warning("%s, in the entry points %s, has no list KINDS", point.value, GROUP)
    return modules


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


def kinds_in(package: str, modules: Mapping[str, str]) -> list[Kind]:
    """Built-in kinds, from each one's module. Its maker is at the same path in the builder."""
    makers = "gridplan_builder" + package.removeprefix("gridplan")
    return [
        Kind(name, f"{package}.{module}:RULES", f"{makers}.{module}:MAKER")
        for name, module in modules.items()
    ]


KINDS = Registry[Kind]("gridplan._kinds", "KINDS")


@cache
def rules_of(kind: str) -> Rules[Any]:
    if kind not in KINDS:
        raise TaskError(
            f"kind is unknown: {brief(kind)} is not installed. Install the package that adds it, "
            f"or upgrade gridplan. The installed kinds are {', '.join(KINDS)}"
        )
    for part in SCHEMA_PARTS:
        add_schema(f"{kind}.{part}", KINDS[kind].schemas.get(part, {}))
    rules: Rules[Any] = loaded(KINDS[kind].rules)
    return rules


def load_maker(kind: str) -> Any:
    """The kind's `Maker`. Grading never needs it, so the builder is imported only here."""
    rules_of(kind)
    return loaded(KINDS[kind].maker)
