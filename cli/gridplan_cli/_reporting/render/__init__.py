"""A report's JSON object as text for the terminal, or as a page."""

from gridplan_cli._reporting.render.page import check_page_path, write_page
from gridplan_cli._reporting.render.terminal import to_text

__all__ = ["check_page_path", "to_text", "write_page"]
