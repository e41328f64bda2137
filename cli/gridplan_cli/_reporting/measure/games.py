"""Games of chance. A deal's luck is shared with the reference player, so compare with it."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from scipy import special

from .estimates import TAIL
from .tally import TaskResult


def against_reference(tasks: Sequence[TaskResult]) -> dict[str, Any]:
    """Each deal counts once. Margins are of finished games, since a forfeit has no final score."""
    pairs = [(it.margin / it.finished, it.reference or 0) for it in tasks if it.finished]
    gaps = [own - reference for own, reference in pairs]
    interval = None
    if len(gaps) > 1:
        reach = float(special.stdtrit(len(gaps) - 1, 1 - TAIL)) * stdev(gaps) / math.sqrt(len(gaps))
        interval = [fmean(gaps) - reach, fmean(gaps) + reach]
    return {
        "deals": len(tasks),
        "wins": fmean(it.success for it in tasks),
        "reference_wins": fmean((it.reference or 0) > 0 for it in tasks),
        "finished": len(pairs),
        "margin": fmean(own for own, _ in pairs) if pairs else None,
        "reference_margin": fmean(reference for _, reference in pairs) if pairs else None,
        "difference": fmean(gaps) if gaps else None,
        "interval": interval,
    }
