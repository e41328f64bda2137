"""The errors that a user's input can cause."""

from collections.abc import Iterable

from gridplan_schema._faults import brief


class GridplanError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class TaskError(GridplanError):
    """A row or a spec that breaks its kind's rules. The message names the field."""


class DatasetError(GridplanError):
    """A dataset that cannot be found, read or trusted."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among the choices."""
    return f"there is no {what} {brief(name)}; choose from {', '.join(known)}"
