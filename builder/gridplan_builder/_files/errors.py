"""Errors and warnings about a place in a user's file."""

from pathlib import Path
from typing import NamedTuple

from gridplan import GridplanError


class Origin(NamedTuple):
    path: Path
    line: int = 0
    """Counted from 1. It is 0 for the file as a whole."""
    part: str = ""

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else ""
        return ", ".join(filter(None, (str(self.path), line, self.part)))


class FileError(GridplanError):
    """A reader raises it if it must stop, and yields it if it can read on."""

    def __init__(self, origin: Origin, cause: str) -> None:
        super().__init__(f"{origin}: {cause}")
        self.origin, self.cause = origin, cause


class FileWarning(NamedTuple):
    origin: Origin
    cause: str
