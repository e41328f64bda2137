"""A run's folder: new, or the same run to be resumed, and never anything else."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from filelock import FileLock, Timeout

from gridplan import GridplanError
from gridplan._data.paths import keep_out_of_git, real_path, replacing
from gridplan._data.splits import TEST
from gridplan_cli._reporting.read.rollouts import FRESH

Settings = dict[str, Any]

RUNS = Path("runs")
SETTINGS = "run.json"
LOCK = ".lock"
# A run may be extended. The digest says which data it is, so the dataset may have moved.
MAY_CHANGE = ("tiers", "difficulty", "tasks", "rollouts", "unviewable", "dataset", "stopped")


def fresh_folder(title: str) -> Path:
    name = re.sub(r"[^\w.]+", "-", title, flags=re.ASCII)[:100]
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"
    return _new_folder(RUNS, (f"{stem}-{number}" if number > 1 else stem for number in count(1)))


def _new_folder(parent: Path, names: Iterator[str]) -> Path:
    """Makes the first of the endless `names` that is free, even if other processes do the same."""
    real_path(parent).mkdir(parents=True, exist_ok=True)
    while True:
        folder = parent / next(names)
        with suppress(FileExistsError):
            folder.mkdir()
            return folder


def saved_settings(out: Path) -> Settings:
    """Those of the run in `out`. They are empty if a run may start there."""
    if not real_path(out).exists():
        return {}
    if not out.is_dir():
        raise GridplanError(f"{out} is a file; --out names a folder")
    # A process that is killed as it writes the settings leaves their draft behind.
    if set(out.iterdir()) <= {out / LOCK, out / "lost+found", *out.glob(".draft.*")}:
        return {}
    try:
        saved = json.loads((out / SETTINGS).read_bytes())
    except (FileNotFoundError, ValueError):
        saved = None
    if not isinstance(saved, dict) or "digest" not in saved:
        raise GridplanError(
            f"{out} holds files but no run of `gridplan eval`; give --out a new or empty folder"
        )
    # Format 1 names the version of verifiers, which has no bearing on resuming.
    return {name: value for name, value in saved.items() if name != "verifiers"}


def check_same(out: Path, settings: Settings) -> None:
    saved = saved_settings(out)
    names = (name for name in {**saved, **settings} if name not in MAY_CHANGE)
    changed = [name for name in names if saved.get(name) != settings.get(name)]
    if saved and changed:
        changes = ", ".join(
            f"{name} was {saved.get(name)!r:.200} and is now {settings.get(name)!r:.200}"
            for name in changed
        )
        options = "--dataset, --adaptive and --seed" if FRESH in changes else "--dataset"
        data = f" (see {options})" if "digest" in changed else ""
        raise GridplanError(
            f"{out} holds another run ({changes}); "
            f"repeat its command on the same data{data} to resume it, or give --out a new folder"
        )


def write_json(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


@contextmanager
def claim(out: Path, settings: Settings) -> Iterator[None]:
    """Holds `out` for this run alone."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / LOCK).acquire(blocking=False)
    except Timeout:
        raise GridplanError(f"another process is running in {out}; wait for it to end") from None
    with held:
        check_same(out, settings)
        write_json(out / SETTINGS, settings)
        if settings["split"] == TEST:
            keep_out_of_git(out)
        yield


@contextmanager
def new_log(out: Path) -> Iterator[tuple[str, TextIO]]:
    """The name of this attempt at the run, and the file for its errors."""
    folder = _new_folder(out / "logs", (f"attempt_{number}" for number in count(1)))
    with (folder / "eval.log").open("w", 1, "utf-8", "backslashreplace") as log:
        yield folder.name, log
