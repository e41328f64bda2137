"""Resolving a user's paths, and writing files safely."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gridplan._errors import DatasetError, GridplanError

GITIGNORE = ".gitignore"
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def real_path(path: Path) -> Path:
    """`path` without its links. It need not exist. A loop of links is an error."""
    try:
        path.stat()
    except ValueError:  # It holds a NUL, and so names nothing.
        return path
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise DatasetError(f"{path}: this is a loop of symbolic links; fix the link") from None
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which replaces `path` if the block ends without error."""
    target = real_path(path)
    remedy = "the file is unchanged, so free some space or name a file on another disk"
    with reporting_full_disk(f"{path} cannot be written", remedy):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft.", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            yield draft
            draft.replace(target)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    failure = f"could not write temporary files in {tempfile.gettempdir()}"
    remedy = "free some disk space or set TMPDIR to a folder on another disk"
    with reporting_full_disk(failure, remedy), tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def reporting_full_disk(failure: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise GridplanError(f"{failure} ({os.strerror(error.errno)}); {remedy}") from None


def keep_out_of_git(folder: Path) -> None:
    """For a folder that holds held-out tasks."""
    with suppress(FileExistsError), (folder / GITIGNORE).open("x", encoding="utf-8") as file:
        file.write("*\n")
