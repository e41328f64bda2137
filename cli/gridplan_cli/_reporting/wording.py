"""Figures and counts as a report spells them."""

from collections.abc import Mapping, Sequence
from typing import Any


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def percent(share: float | None) -> str:
    """To one decimal, or to as many as keep a near miss from reading as none or all."""
    if share is None:
        return "-"
    places = next((n for n in range(1, 5) if 0 < round(100 * share, n) < 100), 1)
    return f"{share:.{places}%}"


def span(interval: Sequence[float] | None) -> str:
    return "-" if interval is None else "{:.1%} to {:.1%}".format(*interval)


def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    return f"{100 * difference:+.1f}"


def points_span(interval: Sequence[float]) -> str:
    return " to ".join(map(points, interval))


def level_parts(found: Mapping[str, Any]) -> tuple[str, str, str]:
    """A half level and the ends of its interval. What lies beyond the levels tried says so."""
    below, above = f"<{found['tried'][0]}", f">{found['tried'][1]}"
    low, high = found["interval"]
    return (
        {"below": below, "above": above}.get(found["beyond"]) or f"{found['level']:.1f}",
        below if low is None else f"{low:.1f}",
        above if high is None else f"{high:.1f}",
    )


def spaced(name: str) -> str:
    return name.replace("_", " ")


def shortened(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
