"""The schemas checked with the standard library alone, which is all that grading may import.

It knows just the keywords that the shipped schemas use and refuses a schema with any other.
Values are parsed JSON in which whole numbers are `int`.
"""

import json
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import chain, repeat
from typing import Any

from gridplan_schema._faults import describe, place
from gridplan_schema._files import load_schema

Schema = Mapping[str, Any]
Fault = tuple[tuple[str | int, ...], tuple[str, Schema, Any]]
"""A path, and what `describe` needs: under `not` and `anyOf`, most faults are never worded."""
Check = Callable[[Any], Fault | None]
Bulk = Callable[[list[Any]], bool]

_NUMBER = (int, float)
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": _NUMBER,
    "boolean": (bool,),
    "null": (type(None),),
}
_NOTES = {"$schema", "$defs", "$comment", "title", "description", "examples", "default"}
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_SIZED = {"Items": list, "Length": str, "Properties": dict}
_SIZES = {
    end + unit: (kind, holds)
    for unit, kind in _SIZED.items()
    for end, holds in (("min", operator.ge), ("max", operator.le))
}


def first_fault(name: str, value: Any, root: str) -> str | None:
    """The first way in which `value`, called `root` in the message, breaks the schema."""
    fault = _checker(name)(value)
    return None if fault is None else f"{place(root, fault[0])} {describe(*fault[1])}"


@cache
def _checker(name: str) -> Check:
    schema = load_schema(name)
    return _compile(schema, schema.get("$defs", {}))


def _compile(schema: Schema, defs: Schema) -> Check:
    checks = [_keyword(word, schema, defs) for word in schema if word not in _NOTES]

    def check(value: Any) -> Fault | None:
        for each in checks:
            if fault := each(value):
                return fault
        return None

    return checks[0] if len(checks) == 1 else check


def _keyword(word: str, schema: Schema, defs: Schema) -> Check:
    rule = schema[word]
    if word == "$ref":
        return _compile(defs[rule.removeprefix("#/$defs/")], defs)
    if word == "items":
        return _items(rule, len(schema.get("prefixItems", ())), defs)
    if word == "prefixItems":
        leading = [_compile(each, defs) for each in rule]
        return lambda v: _within(v, range(len(v)), leading) if type(v) is list else None
    if word == "properties":
        return _fields({name: _compile(each, defs) for name, each in rule.items()}.get)
    if word == "additionalProperties" and rule is not False:
        other = _compile(rule, defs)
        return _fields(lambda name: None if name in schema.get("properties", ()) else other)
    if word == "propertyNames":
        named = _compile(rule, defs)
        return lambda v: next(filter(None, map(named, v)), None) if type(v) is dict else None
    holds = _predicate(word, schema, defs)
    return lambda value: None if holds(value) else ((), (word, schema, value))


def _predicate(word: str, schema: Schema, defs: Schema) -> Callable[[Any], object]:
    rule = schema[word]
    if word in _BOUNDS:
        within = _BOUNDS[word]
        return lambda v: type(v) not in _NUMBER or within(v, rule)
    if word in _SIZES:
        sized, fits = _SIZES[word]
        return lambda v: type(v) is not sized or fits(len(v), rule)
    match word:
        case "type":
            names = [rule] if isinstance(rule, str) else rule
            types = {kind for name in names for kind in _TYPES[name]}
            return lambda v: type(v) in types
        case "enum" | "const":
            options = [(type(each), each) for each in (rule if word == "enum" else [rule])]
            return lambda v: (type(v), v) in options
        case "pattern":
            search = re.compile(rule).search
            return lambda v: type(v) is not str or search(v)
        case "required":
            needed = set(rule)
            return lambda v: type(v) is not dict or v.keys() >= needed
        case "additionalProperties":
            known = set(schema.get("properties", ()))
            return lambda v: type(v) is not dict or v.keys() <= known
        case "uniqueItems":
            text = json.JSONEncoder(sort_keys=True).encode
            return lambda v: type(v) is not list or len(set(map(text, v))) == len(v)
        case "not":
            return _compile(rule, defs)
        case "anyOf":
            branches = [_compile(each, defs) for each in rule]
            return lambda v: not all(branch(v) for branch in branches)
    raise NotImplementedError(f"the grader cannot check the schema keyword {word!r}")


def _within(value: Any, keys: Iterable[str | int], checks: Iterable[Check | None]) -> Fault | None:
    for key, check in zip(keys, checks, strict=False):
        if check and (fault := check(value[key])):
            return (key, *fault[0]), fault[1]
    return None


def _fields(check_of: Callable[[str], Check | None]) -> Check:
    return lambda v: _within(v, v, map(check_of, v)) if type(v) is dict else None


def _items(schema: Schema, skipped: int, defs: Schema) -> Check:
    item, all_fit = _compile(schema, defs), _in_bulk(schema, defs)

    def check(value: Any) -> Fault | None:
        if type(value) is not list or all_fit(value):
            return None
        return _within(value, range(skipped, len(value)), repeat(item))

    return check


def _in_bulk(schema: Schema, defs: Schema) -> Bulk:
    """Passes many values at once, which spares a call for each cell of a grid or a path.

    It may fail values that fit. Those are then checked one by one.
    """
    words = sorted(schema.keys() - _NOTES, key=lambda word: word != "type")
    tests = [_bulk_keyword(word, schema, defs) for word in words]
    return lambda values: not values or all(test(values) for test in tests)


def _bulk_keyword(word: str, schema: Schema, defs: Schema) -> Bulk:
    """Runs after the values' type has passed."""
    rule, sort = schema[word], schema.get("type")
    if word == "$ref":
        return _in_bulk(defs[rule.removeprefix("#/$defs/")], defs)
    if word == "type" and isinstance(sort, str):
        types = set(_TYPES[sort])
        return lambda values: types.issuperset(map(type, values))
    if word in _BOUNDS and sort in ("integer", "number"):
        extreme, within = min if "inimum" in word else max, _BOUNDS[word]
        return lambda values: within(extreme(values), rule)
    if word in _SIZES and isinstance(sort, str) and _SIZES[word][0] in _TYPES[sort]:
        extreme, fits = min if word.startswith("min") else max, _SIZES[word][1]
        return lambda values: fits(extreme(map(len, values)), rule)
    if word == "items" and sort == "array":
        inner = _in_bulk(rule, defs)
        return lambda values: inner(list(chain.from_iterable(values)))
    if word == "prefixItems" and sort == "array":
        columns = list(enumerate(_in_bulk(each, defs) for each in rule))
        return lambda values: all(
            column([each[at] for each in values if len(each) > at]) for at, column in columns
        )
    one = _keyword(word, schema, defs)
    return lambda values: not any(map(one, values))
