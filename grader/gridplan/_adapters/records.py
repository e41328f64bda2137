"""What a run writes down about a rollout, and the API key that it must not."""

from typing import Any

from gridplan._data import TEXT
from gridplan._grading import GRADED_COLUMNS, Grade

CARRIED_COLUMNS = ("id", *GRADED_COLUMNS)

# Anything shorter is a placeholder for a server that takes any key, and may be an ordinary word.
MIN_KEY_LENGTH = 8


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[the API key]") if len(key) >= MIN_KEY_LENGTH else text


def task_columns(row: dict[str, Any]) -> dict[str, Any]:
    """What a trace keeps of a row: enough to grade and to draw it without the dataset."""
    kept = {name: row[name] for name in (*GRADED_COLUMNS, "tier", "difficulty")}
    return {"task_id": row["id"], **kept}


def view_record(view: str) -> dict[str, str]:
    return {} if view == TEXT else {"view": view}


def metrics_of(result: Grade) -> dict[str, float]:
    return {"success": float(result.success), "quality": result.quality, **result.metrics}


def info_of(result: Grade, thinking: bool) -> dict[str, Any]:
    """A report grades each reply again, and must know how it was read."""
    info: dict[str, Any] = {"verdict": result.verdict, "detail": result.detail}
    return info | {"thinking": True} if thinking else info
