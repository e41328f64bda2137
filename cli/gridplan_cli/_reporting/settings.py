"""What the settings beside a run's rollouts add to them. A report can do without all of it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gridplan._data import open_dataset
from gridplan_cli._reporting.rollouts import Data

_UNUSABLE = (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError)


def classic_model(file: Path) -> str | None:
    """A classic run names its model beside the results, where v1 names it in every trace."""
    try:
        return str(_classic_settings(file)["model"])
    except _UNUSABLE:
        return None


def planned_rollouts(file: Path, data: Sequence[Data]) -> int:
    """How many rollouts the run set out to make, or 0 if that cannot be told."""
    try:
        [split] = data
        if file.name != "traces.jsonl":
            settings = _classic_settings(file)
            return int(settings["num_examples"] * settings["rollouts_per_example"])
        settings = json.loads((file.parent / "configs/resolved/eval.json").read_bytes())
        select = settings.get("select") or {"limit": settings["num_tasks"]}
        if any(any(select.get(side, {}).values()) for side in ("include", "exclude")):
            return 0
        rows = _rows_in(split)
        offered = min(rows, settings["env"]["taskset"]["n_samples"] or rows) - select.get("skip", 0)
        return int(min(offered, select["limit"] or offered) * settings["num_rollouts"])
    except _UNUSABLE:
        return 0


def _classic_settings(file: Path) -> Any:
    own = file.name == "results.jsonl"
    return json.loads(file.with_name("metadata.json").read_bytes()) if own else {}


def _rows_in(split: Data) -> int:
    """0 unless the very same rows are on this machine: a report never goes to the Hub."""
    folder = None if split.dataset is None else Path(split.dataset)
    entry = open_dataset(folder).entry(split.subset, split.split)
    return int(entry["rows"]) if entry["digest"] == split.digest else 0
