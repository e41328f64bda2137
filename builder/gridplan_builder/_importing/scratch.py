"""An import's temporary files, which may lie on another disk than its dataset."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridplan import GridplanError
from gridplan._data.paths import NO_SPACE


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise GridplanError(
            f"could not write temporary files in {tempfile.gettempdir()} "
            f"({os.strerror(error.errno)}); free some disk space or set TMPDIR to a folder on "
            "another disk, and run the command again"
        ) from None
