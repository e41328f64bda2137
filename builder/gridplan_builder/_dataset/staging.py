"""Replacing a dataset's folder whole, and only a folder that gridplan wrote."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from gridplan import DatasetError, GridplanError
from gridplan._data.dataset import MANIFEST, file_hash, read_manifest
from gridplan._data.paths import GITIGNORE, real_path

_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
# A disk has this at its root, where only its administrator may look.
_LOST_AND_FOUND = "lost+found"
# A volume has another name wherever it is mounted, so work inside it is not named after it.
_INSIDE = ".gridplan-building-"


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """An empty folder whose content takes the place of `out`'s if the block ends without error."""
    out = check_replaceable(out)
    work = _work_folder(out)
    try:
        with FileLock(work / "lock"):
            if work.parent == out and len(list(out.glob(f"{_INSIDE}*/lock"))) > 1:
                raise GridplanError(f"another build is writing to {out}; wait for it to end")
            (work / "new").mkdir()
            yield work / "new"
            _flush(work / "new")
            _check_content(out)
            (_swap_content if work.parent == out else _swap)(work, out)
    finally:
        _discard(work, out)


def check_replaceable(out: Path) -> Path:
    """Undoes what killed builds left half done, and returns the folder's real path."""
    out = real_path(Path(os.path.expanduser(out)))
    _clear_abandoned(out)
    _check_content(out)
    return out


def _beside(out: Path) -> str:
    return f".{out.name}.building-"


def _work_folder(out: Path) -> Path:
    """Beside `out`, or inside it if it is a mount point or its parent cannot be written."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if not (out.is_dir() and os.access(out, os.W_OK)):
        return Path(tempfile.mkdtemp(prefix=_beside(out), dir=out.parent))
    work = Path(tempfile.mkdtemp(prefix=_INSIDE, dir=out))
    # Only trying tells: `os.path.ismount` misses a bind mount from the same disk.
    with suppress(OSError):
        if not (out / _LOST_AND_FOUND).exists():
            return work.rename(out.with_name(work.name.replace(_INSIDE, _beside(out))))
    return work


def _content(out: Path) -> list[Path]:
    """What a build replaces. The manifest is first."""
    kept = {GITIGNORE, *_DESKTOP_LITTER, _LOST_AND_FOUND}
    found = (path for path in out.iterdir() if path.name not in kept)
    own = (path for path in found if not path.name.startswith(_INSIDE))
    return sorted(own, key=lambda path: path.name != MANIFEST)


def _check_content(out: Path) -> None:
    if not out.exists():
        return
    remedy = "gridplan replaces only what it wrote, so choose another folder with --out"
    if not out.is_dir():
        raise GridplanError(f"{out} is a file; {remedy}")
    if out == Path.cwd().resolve() or out in Path.cwd().resolve().parents:
        raise GridplanError(f"{out} holds the current folder; run from outside it, or use --out")
    if not (content := _content(out)):
        return
    try:
        manifest = read_manifest(out / MANIFEST, str(out))
    except DatasetError as error:
        cause = f" ({error})" if os.path.lexists(out / MANIFEST) else ""
        raise GridplanError(
            f"{out} is not a dataset that gridplan built{cause}; {remedy}"
        ) from None
    entries = [entry for splits in manifest["subsets"].values() for entry in splits.values()]
    own = {MANIFEST, *(shard["path"] for entry in entries for shard in entry["shards"])}
    for path in chain(content, *(each.rglob("*") for each in content if not each.is_symlink())):
        name = path.relative_to(out).as_posix()
        if name in own or path.name in _DESKTOP_LITTER or (path.is_dir() and not path.is_symlink()):
            continue
        mark = manifest["files"].get(name)
        if not (mark and path.is_file() and file_hash(path) == mark):
            raise GridplanError(
                f"{path} was added or edited after the build and would be lost; "
                "move it away, or choose another folder with --out"
            )


def _clear_abandoned(out: Path) -> None:
    """Removes what killed builds left. A live build holds its lock."""
    beside = out.parent.glob(f"{glob.escape(_beside(out))}*/lock")
    for lock in [*beside, *out.glob(f"{_INSIDE}*/lock")]:
        with suppress(Timeout):
            with FileLock(lock, timeout=0):
                pass
            _discard(lock.parent, out)


def _discard(work: Path, out: Path) -> None:
    if work.parent == out:
        _restore_content(work, out)
    elif (work / "old").exists() and not out.exists():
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


def _swap_content(work: Path, out: Path) -> None:
    """The manifest leaves first and arrives last, so that a mixture never opens as a dataset."""
    (work / "old").mkdir()
    for path in _content(out):
        path.rename(work / "old" / path.name)
    arriving = _content(work / "new")[::-1]
    (work / "arriving").write_text("\n".join(path.name for path in arriving), encoding="utf-8")
    for path in arriving:
        path.rename(out / path.name)


def _restore_content(work: Path, out: Path) -> None:
    """Undoes a `_swap_content` that did not end. It may itself be stopped and run again."""
    old, new, arriving = work / "old", work / "new", work / "arriving"
    if not (old.exists() and (new / MANIFEST).exists()):
        return
    if arriving.exists():
        for name in arriving.read_text(encoding="utf-8").splitlines():
            if (out / name).exists() and not (new / name).exists():
                (out / name).rename(new / name)
        arriving.unlink()
    for path in _content(old)[::-1]:
        path.rename(out / path.name)
