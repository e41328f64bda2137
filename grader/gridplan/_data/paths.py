"""Where a path that a user gave leads."""

import errno
import os
from pathlib import Path

from gridplan._errors import DatasetError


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
