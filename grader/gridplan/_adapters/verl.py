"""gridplan's rows and rewards as verl reads them. verl itself is not imported."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from gridplan._data.dataset import DatasetName
from gridplan._data.paths import replacing
from gridplan._data.selection import Selection, select
from gridplan._data.slices import Difficulty, Tiers
from gridplan._data.splits import DEV
from gridplan._data.views import IMAGES, with_image_column
from gridplan._errors import GridplanError, TaskError
from gridplan._grading.grading import checked_reward, grade, refuse_turns, reward_of
from gridplan._grading.json_text import dumps, loads
from .records import CARRIED_COLUMNS
from .thinking import ThinkingWatch

_OTHER_TRAINERS = "train on it with verifiers v1 or TRL"
_SOURCE_PREFIX = "gridplan/"
# verl scores one completion a call, and some are cut off before they close their thinking.
_WATCH = ThinkingWatch(opened=True, patience=64)


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    reward: str = "success",
    *,
    thinking: bool = False,
    **_: Any,
) -> dict[str, float]:
    """verl's reward function, for the rows of `write_verl_parquet`.

    `score` is the chosen reward, and `acc` is verl's name for success. The keys are the same for
    every kind, since verl stacks them across a batch.
    """
    try:
        row = loads(ground_truth)
    except (TypeError, ValueError):
        row = None
    if not isinstance(row, dict):
        raise TaskError(
            f"the ground_truth of a row of {data_source} is not a gridplan task; "
            "make verl's files with gridplan.trainers.write_verl_parquet"
        )
    refuse_turns(row, "verl's reward function", _OTHER_TRAINERS)
    if thinking:
        _WATCH.observe([solution_str])
    result = grade(row, solution_str, thinking=thinking)
    return {
        "score": reward_of(result, checked_reward(reward)),
        "acc": float(result.success),
        "quality": float(result.quality),
        "well_formed": float(result.verdict not in ("malformed", "no_answer")),
    }


def write_verl_parquet(
    path: str | os.PathLike[str],
    subset: str = "route",
    split: str = DEV,
    dataset: DatasetName = None,
    n_samples: int | None = None,
    seed: int = 42,
    tiers: Tiers = None,
    difficulty: Difficulty = None,
    *,
    overwrite: bool = False,
) -> int:
    """Writes a split, chosen as in `load_tasks`, in verl's columns. Returns the number of rows.

    It holds a batch at a time, and replaces `path` only with a whole file. It refuses to replace a
    file that it did not write, unless `overwrite` is set.
    """
    import pyarrow.parquet as pq

    out = Path(path).expanduser()
    if out.exists() and not (out.is_file() and (overwrite or _is_replaceable(out))):
        raise GridplanError(
            f"{out} was not written by write_verl_parquet, and would be lost; "
            "name another file, or pass overwrite=True to replace it"
        )
    tables = _verl_tables(select(subset, split, dataset, n_samples, seed, tiers, difficulty))
    first = next(tables)
    count = 0
    with (
        replacing(out) as draft,
        pq.ParquetWriter(draft, first.schema, compression="zstd") as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table)
            count += table.num_rows
    return count


def _is_replaceable(file: Path) -> bool:
    """Whether it is empty, or all its rows are gridplan's in verl's columns. A shard's are not."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        sources = pq.read_table(file, columns=["data_source"])["data_source"].unique().to_pylist()
    except (OSError, pa.ArrowException):
        return not file.stat().st_size
    return all(str(source).startswith(_SOURCE_PREFIX) for source in sources)


def _verl_tables(selection: Selection) -> Iterator[Any]:
    import pyarrow as pa

    origin = {"split": selection.split, "digest": selection.digest}

    def converted(index: int, row: dict[str, Any]) -> dict[str, Any]:
        refuse_turns(row, "verl's reward function", _OTHER_TRAINERS)
        task = dumps({column: row[column] for column in CARRIED_COLUMNS})
        labels = {column: row[column] for column in ("id", "tier", "difficulty")}
        last = row["prompt"][-1]
        last["content"] = "<image>" * len(row.get(IMAGES, ())) + last["content"]
        return {
            "data_source": _SOURCE_PREFIX + selection.subset,
            "prompt": row["prompt"],
            "reward_model": {"style": "rule", "ground_truth": task},
            "extra_info": {"index": index, **labels, **origin},
        }

    done = 0
    for batch in selection.batches():
        rows = enumerate(batch.to_pylist(), done)
        table = pa.Table.from_pylist([converted(index, row) for index, row in rows])
        if IMAGES in batch.column_names:
            columns = with_image_column(table.schema)
            table = table.append_column(IMAGES, batch[IMAGES]).cast(columns)
        yield table
        done += batch.num_rows
