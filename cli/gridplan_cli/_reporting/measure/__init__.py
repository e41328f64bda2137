"""Grading rollouts, and the figures of a report as its JSON object."""

from gridplan_cli._reporting.measure.baselines import BaselineCache
from gridplan_cli._reporting.measure.study import comparisons, models_of, tabulate
from gridplan_cli._reporting.measure.summary import Report, summarise
from gridplan_cli._reporting.measure.tally import Example, Tally

__all__ = [
    "BaselineCache",
    "Example",
    "Report",
    "Tally",
    "comparisons",
    "models_of",
    "summarise",
    "tabulate",
]
