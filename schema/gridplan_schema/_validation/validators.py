"""Validation by the libraries: jsonschema-rs for verdicts, and jsonschema to find the faults.

Both load on first use, so that importing the grader stays quick.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from gridplan_schema._validation.faults import describe, place
from gridplan_schema._validation.files import load_schema

MAX_FAULTS = 20


@cache
def validator(name: str) -> Callable[[Any], bool]:
    """The fast test of whether a JSON value fits the schema called `name`."""
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(load_schema(name)).is_valid


def first_fault(name: str, value: Any, root: str) -> str | None:
    """The first way in which `value`, called `root` in the message, breaks the schema."""
    try:
        return None if validator(name)(value) else explain(name, value, root, 1)[0]
    except UnicodeError:
        return f"{root} holds text that is not valid Unicode"


def explain(name: str, value: Any, root: str, limit: int = MAX_FAULTS) -> list[str]:
    """The ways in which `value`, called `root` in the messages, breaks the schema."""
    faults: dict[str, None] = {}
    for error in _explainer(name).iter_errors(value):
        cause = describe(error.validator, error.schema, error.instance)
        faults[f"{place(root, error.absolute_path)} {cause}"] = None
        # Walking an oversized array would take minutes and add nothing.
        if len(faults) == limit or (error.validator == "maxItems" and len(error.instance) > 64):
            break
    return list(faults)


@cache
def _explainer(name: str) -> Any:
    from jsonschema import Draft202012Validator, validators

    def is_number(_: object, value: object) -> bool:
        # jsonschema takes NaN and infinity for numbers, though JSON has neither.
        return type(value) is int or (type(value) is float and math.isfinite(value))

    schema = load_schema(name)
    Draft202012Validator.check_schema(schema)
    types = Draft202012Validator.TYPE_CHECKER.redefine("number", is_number)
    extend: Any = validators.extend
    return extend(Draft202012Validator, type_checker=types)(schema)
