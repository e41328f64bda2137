"""Replacing a dataset's folder completely or not at all, and only where nothing is lost."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from gridplan import DatasetError, GridplanError
from gridplan._data import dataset
from gridplan._data.paths import GITIGNORE, real_path
from gridplan_builder._generate.tables import Table
from .card import is_imported

_DESKTOP_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}
# The root of a file system has this folder, which only an administrator can read.
_LOST_AND_FOUND = "lost+found"
# A work folder inside a volume has a fixed prefix, since the mount point's name can change.
_INSIDE = ".gridplan-building-"


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yields an empty folder. Its content replaces that of `out` if the block succeeds."""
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
            swap = _swap_content if work.parent == out else _swap
            swap(work, out)
    finally:
        _discard(work, out)


def check_replaceable(out: Path) -> Path:
    """Cleans up after killed builds, checks the folder's content, and returns its real path."""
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
    # The rename is the test, since `os.path.ismount` misses a bind mount from the same disk.
    with suppress(OSError):
        if not (out / _LOST_AND_FOUND).exists():
            return work.rename(out.with_name(work.name.replace(_INSIDE, _beside(out))))
    return work


def _content(out: Path) -> list[Path]:
    """What a build replaces. The manifest is first."""
    kept = {GITIGNORE, *_DESKTOP_FILES, _LOST_AND_FOUND}
    found = (path for path in out.iterdir() if path.name not in kept)
    own = (path for path in found if not path.name.startswith(_INSIDE))
    return sorted(own, key=lambda path: path.name != dataset.MANIFEST)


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
        manifest = dataset.read_manifest(out / dataset.MANIFEST, str(out))
    except DatasetError as error:
        cause = f" ({error})" if os.path.lexists(out / dataset.MANIFEST) else ""
        raise GridplanError(f"{out} is not a gridplan dataset{cause}; {remedy}") from None
    # Shards and the manifest are not compared, so that a rebuild can repair them.
    own = {dataset.MANIFEST, *dataset.listed_files(manifest)} - manifest["files"].keys()
    for path in chain(content, *(each.rglob("*") for each in content if not each.is_symlink())):
        name = path.relative_to(out).as_posix()
        if name in own or path.name in _DESKTOP_FILES or (path.is_dir() and not path.is_symlink()):
            continue
        recorded_hash = manifest["files"].get(name)
        if not (recorded_hash and path.is_file() and dataset.file_hash(path) == recorded_hash):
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
    """Some file systems report a full disk only on fsync. That must come before the swap."""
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
    """Moves the old manifest first and the new one last, so a mixture never opens as a dataset."""
    (work / "old").mkdir()
    for path in _content(out):
        path.rename(work / "old" / path.name)
    arriving = _content(work / "new")[::-1]
    (work / "arriving").write_text("\n".join(path.name for path in arriving), encoding="utf-8")
    for path in arriving:
        path.rename(out / path.name)


def _restore_content(work: Path, out: Path) -> None:
    """Undoes an interrupted `_swap_content`. It is safe to interrupt and to repeat."""
    old, new, arriving = work / "old", work / "new", work / "arriving"
    if not (old.exists() and (new / dataset.MANIFEST).exists()):
        return
    if arriving.exists():
        for name in arriving.read_text(encoding="utf-8").splitlines():
            if (out / name).exists() and not (new / name).exists():
                (out / name).rename(new / name)
        arriving.unlink()
    for path in _content(old)[::-1]:
        path.rename(out / path.name)


class ReplacedDataset(NamedTuple):
    kind: str
    rows: int
    digest: str

    def __str__(self) -> str:
        rows = f"{self.rows:,} row{'' if self.rows == 1 else 's'}"
        return f"the {self.kind} dataset of {rows} with digest {self.digest}"


@dataclass
class Destination:
    """A folder that is about to be written, and the manifest of the dataset that it holds now.

    A generated dataset can be built again from its recipe. An imported or held-out one needs files
    or a secret that may be gone, so only the same rows may replace it. The checks raise as soon
    as the rows are known to differ, to avoid wasted work.
    """

    out: Path
    old: dict[str, Any] | None
    overwrite: bool

    @classmethod
    def at(cls, out: Path, *, overwrite: bool = False) -> "Destination":
        manifest = check_replaceable(out) / dataset.MANIFEST
        return cls(
            out, dataset.read_manifest(manifest, str(out)) if manifest.exists() else None, overwrite
        )

    @property
    def replaced(self) -> ReplacedDataset | None:
        if not self.old:
            return None
        public = "imported" if is_imported(self.old) else "generated"
        kind = "held-out" if self.old["private"] else public
        return ReplacedDataset(kind, dataset.row_count(self.old), self.old["digest"])

    def check_manifest(self, **known: object) -> None:
        """Takes the entries of the new manifest that are known so far."""
        old = self._protected
        if old and any(old.get(key) != value for key, value in known.items()):
            raise self._refusal()

    def check_task(self, task_id: str) -> None:
        if self._protected_ids and task_id not in self._protected_ids:
            raise self._refusal()

    def checked(self, groups: Iterator[Table]) -> Iterator[Table]:
        for group in groups:
            for task_id in group["id"][:1].to_pylist():
                self.check_task(task_id)
            yield group

    @property
    def _protected(self) -> dict[str, Any] | None:
        if self.old and not self.overwrite and (self.old["private"] or is_imported(self.old)):
            return self.old
        return None

    @cached_property
    def _protected_ids(self) -> set[str]:
        if not self._protected:
            return set()
        try:
            source = dataset.open_dataset(self.out)
            batches = (batch for split in source.splits() for batch in source.batches(*split))
            return {task_id for batch in batches for task_id in batch["id"].to_pylist()}
        except DatasetError:
            # A rerun may repair a damaged shard, so here only the final digest is compared.
            return set()

    def _refusal(self) -> GridplanError:
        return GridplanError(
            f"{self.out} holds {self.replaced}. No recipe can make it again, and the new rows "
            "differ; choose another folder with --out, or give --overwrite to replace it"
        )
