"""One flat row a rollout."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gridplan import GridplanError
from gridplan._data.paths import real_path
from gridplan._grading.outcomes import Result
from gridplan_cli._records import RUN_FILES, SINKS, Record, check_replaceable_file, record_writer
from ..read.rollouts import Rollout

COLUMNS = {
    **dict.fromkeys(("run", "model", "subset", "split", "tier", "kind"), "string"),
    "difficulty": "int64",
    **dict.fromkeys(("id", "outcome", "verdict"), "string"),
    "success": "bool",
    "quality": "float64",
    "detail": "string",
    **dict.fromkeys(("prompt_tokens", "completion_tokens", "reasoning_tokens"), "int64"),
    "reply": "string",
    "reward": "float64",
    "thinking": "bool",
    "ended_by": "string",
}

RowWriter = Callable[[str, Rollout, Result], object]


def check_rows_path(path: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    if real_path(path).is_dir() or path.suffix.lower() not in SINKS:
        raise GridplanError(f"--rows is {path}; name a file that ends in .csv, .jsonl or .parquet")
    is_input = path.exists() and any(it.exists() and path.samefile(it) for it in inputs)
    if is_input or path.name in RUN_FILES:
        raise GridplanError(f"--rows would overwrite replies in {path}; give it another name")
    check_replaceable_file(path, COLUMNS, overwrite, optional=("reward", "thinking", "ended_by"))


@contextmanager
def row_writer(path: Path | None) -> Iterator[RowWriter]:
    if path is None:
        yield lambda *_: None
    else:
        with record_writer(path, COLUMNS) as write:
            yield lambda *given: write(_flat(*given))


def _flat(run: str, rollout: Rollout, result: Result) -> Record:
    found: Record = {
        "run": run,
        "model": rollout.model,
        **rollout.data._asdict(),
        **rollout.row,
        "outcome": result.outcome,
        "detail": result.message,
        **{f"{name}_tokens": count for name, count in rollout.tokens._asdict().items()},
        "thinking": rollout.reply_starts_in_thinking,
    }
    if grade := result.grade:
        for name in ("verdict", "success", "quality", "detail"):
            found[name] = getattr(grade, name)
        found["reply"] = rollout.reply
        found["reward"] = rollout.reward_for(grade)
        found["ended_by"] = result.message or None
    return {name: _encodable(found.get(name)) for name in COLUMNS}


def _encodable(value: object) -> object:
    """Half of a surrogate pair has no UTF-8."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
