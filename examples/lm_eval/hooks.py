"""The two functions that gridplan.yaml names."""

from typing import Any

import gridplan


def load(subset: str = "route", **_: Any) -> dict[str, Any]:
    return {"dev": gridplan.load_tasks(subset)}


def measure(row: dict[str, Any], replies: list[str]) -> dict[str, float]:
    result = gridplan.grade(row, replies[0])
    return {"success": float(result.success), "quality": result.quality}
