"""Words for bad input: a broken schema rule, an unknown name, and a value made safe to show."""

import reprlib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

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
