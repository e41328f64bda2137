"""A report for the terminal."""

from collections.abc import Iterator

from gridplan_cli._reporting.measure import Report
from gridplan_cli._reporting.render.sections import (
    Section,
    comparison_headline,
    comparison_section,
    headline,
    origin,
    sections,
)
from gridplan_cli._terminal import table
from gridplan_schema._validation import printable


def to_text(report: Report) -> str:
    if "comparison" not in report:
        return "\n\n".join(_run(report))
    comparison = report["comparison"]
    blocks = ["=== A ===", *_run(report), "=== B ===", *_run(report["other"])]
    blocks += ["=== B against A ===", _section(comparison_section(comparison))]
    return "\n\n".join([*blocks, comparison_headline(comparison)])


def _run(report: Report) -> Iterator[str]:
    """The headline and the notes come last, where a terminal leaves them in view."""
    yield "\n".join(printable(f"{name + ':':8} {value}") for name, value in origin(report))
    yield from map(_section, sections(report))
    lines = [headline(report)]
    if report["graded"]:
        lines.append(f"Mean quality {report['quality']:.3f}, mean reward {report['reward']:.3f}.")
    yield "\n".join([*lines, *(printable(f"Note: {note}") for note in report["notes"])])


def _section(section: Section) -> str:
    lines = (section.title, table(section.header, section.rows), section.remark)
    return "\n".join(filter(None, lines))
