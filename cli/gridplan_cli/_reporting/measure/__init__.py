"""Grading rollouts, and the figures of a report as its JSON object."""

from gridplan_cli._reporting.measure.baselines import BaselineCache
from gridplan_cli._reporting.measure.comparison import compare
from gridplan_cli._reporting.measure.study import tabulate
from gridplan_cli._reporting.measure.summary import Report, levels_of, summarise
from gridplan_cli._reporting.measure.tally import Example, Result, Tally

__all__ = [
    "BaselineCache",
    "Example",
    "Report",
    "Result",
    "Tally",
    "compare",
    "levels_of",
    "summarise",
    "tabulate",
]
