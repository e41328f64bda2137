"""Where a path that a user gave leads, and replacing the file there."""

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
    """`path` without its links. It need not exist, but it must not go round in a loop."""
    try:
        path.stat()
    except ValueError:  # It holds a NUL, and so names nothing.
        return path
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise DatasetError(
                f"{path}: this leads into a loop of symbolic links; mend or delete the link"
            ) from None
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the place of `path` only once it is whole."""
    target = real_path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft.", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise GridplanError(
            f"{path} cannot be written ({os.strerror(error.errno)}), and is left as it was; "
            "free some space or name a file on another disk, and run the command again"
        ) from None


def keep_out_of_git(folder: Path) -> None:
    """For a folder that holds held-out tasks."""
    with suppress(FileExistsError), (folder / GITIGNORE).open("x", encoding="utf-8") as file:
        file.write("*\n")
