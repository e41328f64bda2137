"""Reading text, tables and JSON as people save them."""

from gridplan_builder._files.text import MAX_LINES_ABOVE_HEADER, Record, open_text, read_table

__all__ = ["MAX_LINES_ABOVE_HEADER", "Record", "open_text", "read_table"]
