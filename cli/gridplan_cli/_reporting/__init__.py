"""Reports on runs and on files of replies."""

from gridplan_cli._reporting.reports import Output, report_replies, report_runs

__all__ = ["Output", "report_replies", "report_runs"]
