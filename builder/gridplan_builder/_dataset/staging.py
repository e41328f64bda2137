"""Replacing a dataset's folder whole, and only a folder that gridplan wrote."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gridplan import DatasetError, GridplanError
from gridplan._data import MANIFEST, file_hash, read_manifest

_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `out` if the block ends without an error."""
    out = out.expanduser().resolve()
    prefix = f".{out.name}.building-"
    _clear_abandoned(out, prefix)
    check_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=prefix, dir=out.parent))
    try:
        with FileLock(work / "lock"):
            (work / "new").mkdir()
            yield work / "new"
            _flush(work / "new")
            check_replaceable(out)
            _swap(work, out)
    finally:
        _discard(work, out)


def check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    remedy = "gridplan replaces only what it wrote, so choose another folder with --out"
    if not out.is_dir():
        raise GridplanError(f"{out} is a file; {remedy}")
    if out == Path.cwd().resolve() or out in Path.cwd().resolve().parents:
        raise GridplanError(f"{out} holds the current folder; run from outside it, or use --out")
    if all(path.name in _DESKTOP_LITTER for path in out.iterdir()):
        return
    try:
        manifest = read_manifest(out / MANIFEST, str(out))
    except DatasetError:
        raise GridplanError(f"{out} is not a dataset that gridplan built; {remedy}") from None
    entries = [entry for splits in manifest["subsets"].values() for entry in splits.values()]
    own = {MANIFEST, *(shard["path"] for entry in entries for shard in entry["shards"])}
    for path in out.rglob("*"):
        name = path.relative_to(out).as_posix()
        if name in own or path.name in _DESKTOP_LITTER or (path.is_dir() and not path.is_symlink()):
            continue
        if name not in manifest["files"] or file_hash(path) != manifest["files"][name]:
            raise GridplanError(
                f"{path} was added or edited after the build and would be lost; "
                "move it away, or choose another folder with --out"
            )


def _clear_abandoned(out: Path, prefix: str) -> None:
    """Removes what killed builds left. A live build holds its lock."""
    for lock in out.parent.glob(f"{glob.escape(prefix)}*/lock"):
        with suppress(Timeout):
            with FileLock(lock, timeout=0):
                pass
            _discard(lock.parent, out)


def _discard(work: Path, out: Path) -> None:
    if (work / "old").exists() and not out.exists():
        (work / "old").rename(out)
    shutil.rmtree(work, ignore_errors=True)


def _flush(folder: Path) -> None:
    """A full disk may show only now, and must show before the old dataset goes."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _swap(work: Path, out: Path) -> None:
    """If the process dies between the two renames, `_discard` puts the old folder back."""
    if out.exists():
        out.rename(work / "old")
    (work / "new").rename(out)
