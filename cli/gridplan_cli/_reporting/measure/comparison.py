"""Two models on the same tasks."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from gridplan_cli._reporting.measure.estimates import paired_difference
from gridplan_cli._reporting.measure.tally import TaskResult


def difference(
    first: Sequence[TaskResult], second: Sequence[TaskResult], unplaced: int
) -> dict[str, Any] | None:
    """The second less the first, task by task. `None` if there is no task.

    The range and the interval cover any result of the open rollouts, `unplaced` ones included.
    """
    if not (pairs := list(zip(first, second, strict=True))):
        return None
    graded = [b.success - a.success for a, b in pairs if a.replies and b.replies]
    least = Counter(b.range[0] - a.range[1] for a, b in pairs) + Counter({-1.0: unplaced})
    most = Counter(b.range[1] - a.range[0] for a, b in pairs) + Counter({1.0: unplaced})
    (lowest, (low, _)), (highest, (_, high)) = paired_difference(least), paired_difference(most)
    return {
        "tasks": len(pairs),
        "difference": fmean(graded) if graded else None,
        "interval": [low, high],
        "range": [lowest, highest],
        "better": sum(value > 0 for value in graded),
        "worse": sum(value < 0 for value in graded),
    }
