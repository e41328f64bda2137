"""A report's JSON object as text, a table for a paper or a page, and rollouts as flat rows."""

from gridplan_cli._reporting.render.page import check_page_path, write_page
from gridplan_cli._reporting.render.papers import to_latex, to_markdown
from gridplan_cli._reporting.render.rows import RowWriter, check_rows_path, row_writer
from gridplan_cli._reporting.render.terminal import to_text

__all__ = [
    "RowWriter",
    "check_page_path",
    "check_rows_path",
    "row_writer",
    "to_latex",
    "to_markdown",
    "to_text",
    "write_page",
]
