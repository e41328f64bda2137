"""Grading rollouts, and the figures of a report as its JSON object."""

from gridplan_cli._reporting.measure.comparison import compare
from gridplan_cli._reporting.measure.summary import Report, summarise
from gridplan_cli._reporting.measure.tally import Example, Tally

__all__ = ["Example", "Report", "Tally", "compare", "summarise"]
