"""Checking a value against a schema, and saying what is wrong with it."""

from gridplan_schema._validation.faults import brief, place, printable, unknown
from gridplan_schema._validation.files import FOLDER, SUFFIX, add_schema, load_schema, schema_names
from gridplan_schema._validation.validators import explain, first_fault, validator

__all__ = [
    "FOLDER",
    "SUFFIX",
    "add_schema",
    "brief",
    "explain",
    "first_fault",
    "load_schema",
    "place",
    "printable",
    "schema_names",
    "unknown",
    "validator",
]
