"""Reports on runs of verifiers and on files of replies."""

from gridplan_cli._reporting.reports import report_pair, report_replies, report_run

__all__ = ["report_pair", "report_replies", "report_run"]
