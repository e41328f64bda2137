"""Checking a value against a schema, and saying what is wrong with it.

jsonschema-rs gives the verdicts, and jsonschema finds the errors. Both load on first use, so that
importing the grader stays quick.
"""

import json
import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("schemas")
SUFFIX = ".schema.json"
MAX_ERRORS = 20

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


_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}
_SIZES = {
    "minItems": ("items", "at least"),
    "maxItems": ("items", "at most"),
    "minLength": ("characters", "at least"),
    "maxLength": ("characters", "at most"),
    "minProperties": ("fields", "at least"),
    "maxProperties": ("fields", "at most"),
}

_brief = reprlib.Repr()
_brief.maxlevel = 2
_brief.maxstring = 48


def brief(value: object) -> str:
    """A value cut to fit in a message, with control characters escaped."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    return _brief.repr(value)


def place(root: str, path: Iterable[str | int]) -> str:
    """A path into a value, as in `spec.board[2]`."""
    return root + "".join(
        f".{part}" if isinstance(part, str) and part.isprintable() else f"[{brief(part)}]"
        for part in path
    )


def describe(keyword: str, schema: Mapping[str, Any], value: Any) -> str:
    """What is wrong with `value` under one keyword of `schema`, to follow the field's name."""
    rule = schema[keyword]
    if keyword in _BOUNDS:
        return f"is {brief(value)}; it must be {_BOUNDS[keyword]} {rule}"
    if keyword in _SIZES:
        unit, bound = _SIZES[keyword]
        return f"has {len(value)} {unit}; it must have {bound} {rule}"
    if keyword == "required":
        return "lacks " + ", ".join(repr(name) for name in rule if name not in value)
    if keyword == "additionalProperties":
        return _unknown_fields(list(schema.get("properties", ())), value)
    if keyword == "uniqueItems":
        return "lists the same item twice"
    if keyword == "type":
        wanted = "of type " + (rule if isinstance(rule, str) else " or ".join(rule))
    elif keyword in ("enum", "const"):
        wanted = " or ".join(map(repr, rule if keyword == "enum" else [rule]))
    else:
        wanted = schema.get("title", f"as the schema's {keyword!r} rule says")
    return f"is {brief(value)}; it must be {wanted}"


def _unknown_fields(known: list[str], value: Mapping[str, Any]) -> str:
    name = next(name for name in value if name not in known)
    close = get_close_matches(str(name)[:64].lower(), known, n=1)
    remedy = f"did you mean {close[0]!r}?" if close else "the fields are " + ", ".join(known)
    return f"has the unknown field {brief(name)}; {remedy}"


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among the choices."""
    return f"there is no {what} {brief(name)}; choose from {', '.join(known)}"


def printable(text: str) -> str:
    """`text` with its control characters as escapes, since a name may be a user's."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@cache
def validator(name: str) -> Callable[[Any], bool]:
    """The fast test of whether a JSON value fits the schema called `name`."""
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(load_schema(name)).is_valid


def first_error(name: str, value: Any, root: str) -> str | None:
    """The first way in which `value`, called `root` in the message, breaks the schema."""
    try:
        return None if validator(name)(value) else explain(name, value, root, 1)[0]
    except UnicodeError:
        return f"{root} holds text that is not valid Unicode"


def explain(name: str, value: Any, root: str, limit: int = MAX_ERRORS) -> list[str]:
    """The ways in which `value`, called `root` in the messages, breaks the schema."""
    try:
        explainer = _explainer(name)
    except ModuleNotFoundError:
        return _explain_without_jsonschema(name, value, root)
    errors: dict[str, None] = {}
    for error in explainer.iter_errors(value):
        cause = describe(error.validator, error.schema, error.instance)
        errors[f"{place(root, error.absolute_path)} {cause}"] = None
        # Walking an oversized array would take minutes and add nothing.
        if len(errors) == limit or (error.validator == "maxItems" and len(error.instance) > 64):
            break
    return list(errors)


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
