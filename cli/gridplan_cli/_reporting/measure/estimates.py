"""Intervals and pass@k. A task is the unit of sampling: its replies are not independent."""

import math
from collections.abc import Mapping

from scipy import special

ReplyCounts = Mapping[tuple[int, int], int]
"""How many tasks had each pair of (replies graded, replies that succeeded)."""
Interval = tuple[float, float]

TAIL = 0.025
MAX_K = 1024


def totals(scores: ReplyCounts) -> tuple[int, int]:
    """Replies and successes."""
    return (
        sum(replies * tasks for (replies, _), tasks in scores.items()),
        sum(solved * tasks for (_, solved), tasks in scores.items()),
    )


def success_interval(scores: ReplyCounts, mean: float | None = None) -> Interval:
    """Clopper and Pearson's interval, on the number of independent replies that these are worth.

    It lies round the mean over replies, unless another `mean` is given.
    """
    replies, solved = totals(scores)
    size = effective_size(scores)
    share = solved / replies if mean is None else mean
    wins, losses = size * share, size * (1 - share)
    return (
        float(special.betaincinv(wins, losses + 1, TAIL)) if wins else 0.0,
        float(special.betaincinv(wins + 1, losses, 1 - TAIL)) if losses else 1.0,
    )


def effective_size(scores: ReplyCounts) -> float:
    """The count of tasks if each task's replies all agree, and nearer that of replies if not."""
    replies, solved = totals(scores)
    typical = replies / sum(scores.values())
    # A few tasks can look alike by chance. Half a task that always fails and half a task that never
    # does keep the spread from vanishing.
    groups = [(float(n), wins / n, float(tasks)) for (n, wins), tasks in scores.items()]
    groups += [(typical, 0.0, 0.5), (typical, 1.0, 0.5)]
    mean = (solved + typical / 2) / (replies + typical)
    between = sum(tasks * n**2 * (share - mean) ** 2 for n, share, tasks in groups)
    within = sum(tasks * n**2 * share * (1 - share) for n, share, tasks in groups)
    equal_tasks = replies**2 / sum(tasks * n**2 for (n, _), tasks in scores.items())
    return min(replies, equal_tasks * (1 + within / between))


def pass_at_k(scores: ReplyCounts, k: int) -> tuple[float, int]:
    """The chance that k of a task's replies hold a success, and how many tasks have k replies."""
    enough = {pair: tasks for pair, tasks in scores.items() if pair[0] >= k}
    passed = sum(
        tasks * (1 - math.comb(replies - solved, k) / math.comb(replies, k))
        for (replies, solved), tasks in enough.items()
    )
    return passed / sum(enough.values()), sum(enough.values())


def useful_ks(scores: ReplyCounts) -> list[int]:
    """The powers of two below the most replies that a task has, and that number."""
    most = min(max((replies for replies, _ in scores), default=0), MAX_K)
    return sorted({2**power for power in range(most.bit_length())} | {most} - {0})


def paired_difference(differences: Mapping[float, int]) -> tuple[float, Interval]:
    """The mean and a t interval, from how many tasks had each difference in their success."""
    tasks = sum(differences.values())
    total = sum(value * count for value, count in differences.items())
    squares = sum(value**2 * count for value, count in differences.items())
    # Two imagined tasks, half of one in each cell of the paired table, as Agresti and Min add them.
    # Without them, runs that agree on a handful of tasks would be declared exactly equal.
    size = tasks + 2
    centre = total / size
    spread = math.sqrt(((squares + 1) / size - centre**2) / (size - 1))
    reach = float(special.stdtrit(size - 1, 1 - TAIL)) * spread
    mean = total / tasks
    return mean, (max(-1.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach)))
