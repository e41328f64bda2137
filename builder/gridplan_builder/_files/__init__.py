"""Reading text, tables and JSON as people save them."""

from gridplan_builder._files.json_records import NESTED_TOO_DEEPLY, read_json_records
from gridplan_builder._files.tables import NoHeader, TableRow, header_key, read_table
from gridplan_builder._files.text import (
    MAX_LINES_ABOVE_HEADER,
    FileTooLarge,
    WrongEncoding,
    open_text,
)

__all__ = [
    "MAX_LINES_ABOVE_HEADER",
    "NESTED_TOO_DEEPLY",
    "FileTooLarge",
    "NoHeader",
    "TableRow",
    "WrongEncoding",
    "header_key",
    "open_text",
    "read_json_records",
    "read_table",
]
