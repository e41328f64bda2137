"""The error for a feature whose optional dependencies are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from gridplan._errors import GridplanError


# Not a ModuleNotFoundError, which verifiers ignores when it loads a plugin.
class MissingExtraError(GridplanError, ImportError):
    """The message ends with the install command."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wraps the imports that `feature` needs. If one fails, says how to install `extra`."""
    try:
        yield
    except ImportError as error:
        # The command names the clone, because `gridplan` on PyPI is another project.
        raise MissingExtraError(
            f"{feature} needs the extra `{extra}` ({error}); "
            f"in your clone of gridplan, run: pip install -e '.[{extra}]'"
        ) from None
