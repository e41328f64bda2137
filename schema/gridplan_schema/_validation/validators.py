"""Validation by the libraries: jsonschema-rs for verdicts, and jsonschema to find the faults.

Both load on first use, so that importing the grader stays quick.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from gridplan_schema._validation.faults import describe, place, printable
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
    try:
        explainer = _explainer(name)
    except ModuleNotFoundError:
        return _explain_without_jsonschema(name, value, root)
    faults: dict[str, None] = {}
    for error in explainer.iter_errors(value):
        cause = describe(error.validator, error.schema, error.instance)
        faults[f"{place(root, error.absolute_path)} {cause}"] = None
        # Walking an oversized array would take minutes and add nothing.
        if len(faults) == limit or (error.validator == "maxItems" and len(error.instance) > 64):
            break
    return list(faults)


def _explain_without_jsonschema(name: str, value: Any, root: str) -> list[str]:
    """The first error, in jsonschema-rs's words. An install for grading alone has nothing else."""
    import jsonschema_rs

    try:
        # The mask replaces the value in the message, since the value may be huge.
        jsonschema_rs.Draft202012Validator(load_schema(name), mask="the value").validate(value)
    except jsonschema_rs.ValidationError as error:
        return [f"{place(root, error.instance_path)}: {printable(error.message[:200])}"]
    return []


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
