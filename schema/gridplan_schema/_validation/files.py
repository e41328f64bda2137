"""Where the schemas are kept."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[1] / "schemas"
SUFFIX = ".schema.json"

_added: dict[str, str] = {}


def add_schema(name: str, schema: Mapping[str, Any]) -> None:
    """For a schema that has no file here. One that has keeps it."""
    if not (FOLDER / (name + SUFFIX)).exists():
        _added.setdefault(name, json.dumps(schema))


def schema_names() -> list[str]:
    """Every schema's name: `row`, `route-v1.spec`, `route-v1.answer` and so on."""
    return sorted(path.name.removesuffix(SUFFIX) for path in FOLDER.glob("*" + SUFFIX))


def load_schema(name: str) -> dict[str, Any]:
    """A fresh copy of the schema called `name`."""
    if name not in _added and name not in schema_names():
        raise ValueError(f"there is no schema called {name!r}; see schema_names()")
    schema: dict[str, Any] = json.loads(_added.get(name) or (FOLDER / (name + SUFFIX)).read_bytes())
    return schema
