"""A run's folder: finding it, and what its settings add to its rollouts."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data.dataset import open_dataset
from gridplan._data.paths import real_path
from gridplan._grading.outcomes import Failure
from gridplan_cli._records import RUN_FILES
from gridplan_cli._reporting.read.rollouts import PENDING, Rollout, SplitOrigin
from gridplan_cli._reporting.read.traces import read_traces

TASKS_FILE = "tasks.jsonl"
MAX_FOLDERS = 10_000
MAX_NAMED = 5

# A report can do without the settings, whatever is wrong with them.
_UNUSABLE = (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError)


def find_run(path: Path) -> Path:
    """The file of rollouts that `path` is, holds, or has one of beneath it."""
    path = Path(os.path.expanduser(path))
    if not real_path(path).exists():
        raise GridplanError(f"there is no run at {path}; name the folder that the evaluation wrote")
    if not path.is_dir():
        return path
    found = list(islice(_runs_under(path), MAX_NAMED + 1))
    if not found:
        raise GridplanError(
            f"{path} holds no {' or '.join(RUN_FILES)}; name the folder that `gridplan eval` or "
            "`vf-eval` wrote (verifiers 0.3's vf-eval saves only with --save-results)"
        )
    if len(found) > 1:
        names = [str(file.parent) for file in found[:MAX_NAMED]] + ["..."] * len(found[MAX_NAMED:])
        raise GridplanError("\n  ".join([f"{path} holds several runs; name one of them:", *names]))
    return found[0]


def _runs_under(top: Path) -> Iterator[Path]:
    for seen, (folder, folders, files) in enumerate(os.walk(top)):
        if seen == MAX_FOLDERS:
            raise GridplanError(f"{top} has over {MAX_FOLDERS:,} folders; name the run's own")
        own = [Path(folder, name) for name in RUN_FILES if name in files]
        folders[:] = [] if own else sorted(name for name in folders if not name.startswith("."))
        yield from own[:1]


def read_run(file: Path, notes: list[str]) -> Iterator[Rollout]:
    """The rollouts in the file, and then those that the run's list of tasks still lacks."""
    made, seen, model = Counter[tuple[str, str]](), set[int](), None
    settings = run_settings(file)
    for rollout in read_traces(file, _classic_model(file), notes):
        if settings and hash(rollout.key) not in seen:
            seen.add(hash(rollout.key))
            made[rollout.data.subset, rollout.row["id"]] += 1
        model = rollout.model or model
        yield rollout
    with suppress(*_UNUSABLE), file.with_name(TASKS_FILE).open("rb") as tasks:
        digests = dict(zip(_listed(settings["subset"]), _listed(settings["digest"]), strict=True))
        for task in map(json.loads, tasks):
            subset = task["subset"]
            data = SplitOrigin(settings["dataset"], subset, settings["split"], digests[subset])
            row = {name: str(task[name]) for name in ("id", "kind", "tier")}
            labelled = {**row, "difficulty": int(task["difficulty"])}
            for number in range(made[subset, row["id"]], settings["rollouts"]):
                key = f"{PENDING} {subset} {row['id']} {number}"
                yield Rollout(key, str(file), labelled, data, (), Failure(PENDING), model)


def _listed(value: Any) -> list[Any]:
    """A run of one subset stores a value where a run of several has a list."""
    return value if isinstance(value, list) else [value]


def _classic_model(file: Path) -> str | None:
    """A classic run names its model beside the results, where v1 names it in every trace."""
    try:
        return str(_classic_settings(file)["model"])
    except _UNUSABLE:
        return None


def run_settings(file: Path) -> dict[str, Any]:
    """What `gridplan eval` recorded beside its traces; nothing for another run."""
    try:
        return (
            dict(json.loads(file.with_name("run.json").read_bytes()))
            if file.name in RUN_FILES
            else {}
        )
    except _UNUSABLE:
        return {}


def planned_rollouts(file: Path, data: Sequence[SplitOrigin]) -> int:
    """How many rollouts the run set out to make, or 0 if that cannot be told."""
    try:
        if own := run_settings(file):
            return int(sum(_listed(own["tasks"])) * own["rollouts"])
        [split] = data
        if file.name != "traces.jsonl":
            settings = _classic_settings(file)
            return int(settings["num_examples"] * settings["rollouts_per_example"])
        settings = json.loads((file.parent / "configs/resolved/eval.json").read_bytes())
        select = settings.get("select") or {"limit": settings["num_tasks"]}
        if any(any(select.get(side, {}).values()) for side in ("include", "exclude")):
            return 0
        rows = split_size(split)
        offered = min(rows, settings["env"]["taskset"]["n_samples"] or rows) - select.get("skip", 0)
        return int(min(offered, select["limit"] or offered) * settings["num_rollouts"])
    except _UNUSABLE:
        return 0


def _classic_settings(file: Path) -> Any:
    own = file.name == "results.jsonl"
    return json.loads(file.with_name("metadata.json").read_bytes()) if own else {}


def split_size(split: SplitOrigin) -> int:
    """0 unless the very same rows are on this machine: a report never goes to the Hub."""
    try:
        folder = None if split.dataset is None else Path(split.dataset)
        entry = open_dataset(folder).entry(split.subset, split.split)
    except _UNUSABLE:
        return 0
    return int(entry["rows"]) if entry["digest"] == split.digest else 0
