"""JSON text as rows hold it: compact, finite, and with whole numbers written as integers."""

import json
import math
from collections.abc import Callable
from typing import Any


def whole(number: float) -> float:
    """`number` as an `int` when it is one, since JSON Schema counts 24.0 as an integer."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:20]} is not a finite number")
    return whole(number)


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def loads(text: str) -> Any:
    """Strict JSON. Every failure is a `ValueError`."""
    try:
        return _decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


dumps: Callable[[Any], str] = json.JSONEncoder(
    separators=(",", ":"), sort_keys=True, allow_nan=False
).encode
