"""Reports on runs of verifiers and on files of replies."""

from gridplan_cli._reporting.page import check_page_path
from gridplan_cli._reporting.reports import report_pair, report_replies, report_run

__all__ = ["check_page_path", "report_pair", "report_replies", "report_run"]
