"""Figures and counts as a report spells them."""

from collections.abc import Callable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def letter(index: int) -> str:
    """As a spreadsheet names its columns."""
    return (letter(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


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


def is_open(figures: Mapping[str, Any]) -> bool:
    """Whether rollouts that are missing or ungraded could move the figure."""
    return bool(figures["range"][0] != figures["range"][1])


def success_text(figures: Mapping[str, Any], spell: Callable[[float], str] = percent) -> str:
    """A point, or the range that open rollouts leave."""
    ends = figures["range"] if is_open(figures) else [figures["success"]]
    return " to ".join(map(spell, ends))


def success_bounds(figures: Mapping[str, Any]) -> tuple[float, float]:
    """The 95% interval, widened to cover any result of the open rollouts."""
    (low, high), (least, most) = figures["interval"] or (0, 1), figures["range"]
    graded = 1 - (most - least)
    return min(least, low * graded), max(most, 1 - (1 - high) * graded)


def difference_text(figures: Mapping[str, Any]) -> str:
    return points_span(figures["range"]) if is_open(figures) else points(figures["difference"])


def level_parts(found: Mapping[str, Any]) -> tuple[str, str, str]:
    """A 50% level, or its range, and the ends of its interval."""
    beyond = {"below": f"<{found['tried'][0]}", "above": f">{found['tried'][1]}"}
    ends = (beyond.get(end) or f"{end:.1f}" for end in found["range"])
    low, high = found["interval"]
    return (
        " to ".join(dict.fromkeys(ends)),
        beyond["below"] if low is None else f"{low:.1f}",
        beyond["above"] if high is None else f"{high:.1f}",
    )


def level_gap_parts(found: Mapping[str, Any]) -> tuple[str, str, str]:
    """A difference of two levels and the ends of its interval, with `?` for what is not known."""
    figures = found["level_difference"], *found["level_interval"]
    # An end that rounds to zero would hide whether the difference is clear.
    places = 2 if any(end and not round(end, 1) for end in found["level_interval"]) else 1
    gap, low, high = ("?" if each is None else f"{each:+.{places}f}" for each in figures)
    return gap, low, high


def selection_text(selection: Mapping[str, Any]) -> str:
    split, size = f"{selection['subset']}/{selection['split']}", selection["of"]
    if selection["fresh"]:
        return (
            f"{selection['tasks']:,} fresh tasks of {split} (tier {', '.join(selection['tiers'])})"
        )
    if selection["tasks"] == size:
        return f"all {counted(size, 'task')} of {split}"
    tasks = counted(selection["tasks"], "task")
    tasks = f"{selection['tasks']:,} of the {counted(size, 'task')}" if size else tasks
    levels = " to ".join(map(str, dict.fromkeys(selection["difficulty"])))
    return f"{tasks} of {split} (tier {', '.join(selection['tiers'])}; difficulty {levels})"


def run_path(report: Mapping[str, Any]) -> str:
    return str(report.get("run") or report["replies"])


def tools_remark(report: Mapping[str, Any]) -> str:
    return ", with tools" if "tools" in report.get("settings", {}) else ""


def calls_text(figures: Mapping[str, Any]) -> str:
    return (
        f"Tool calls: {figures['calls']:,} ({figures['mean']:,.1f} a reply), "
        f"of which {figures['bad']:,} bad."
    )


def spaced(name: str) -> str:
    return name.replace("_", " ")


def shortened(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
