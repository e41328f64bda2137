"""The JSON Schemas (2020-12) of gridplan's rows, manifests, recipes, specs and answers."""

from gridplan_schema._validation import load_schema, schema_names

__all__ = ["load_schema", "schema_names"]
