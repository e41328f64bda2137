"""A report as plain text."""

import textwrap
from collections.abc import Iterator

from gridplan_cli._terminal import table
from gridplan_schema._validation import printable
from ..measure.summary import Report
from .sections import Section, headline, origin, sections
from .study import conclusion, pair_sections, study_of

WIDTH = 100


def to_text(report: Report) -> str:
    """One run in full. Of several, the table and the comparisons."""
    if "runs" not in report:
        return "\n\n".join([_origin(report), *map(_section, sections(report)), _summary(report)])
    blocks = [f"{run['letter']}\n{_origin(run)}\n{_summary(run)}" for run in report["runs"]]
    blocks.append(_study(report))
    if len(report["table"]["models"]) > 1:
        pairs = report["comparisons"]
        blocks += [*map(_section, pair_sections(pairs)), conclusion(pairs)]
    return "\n\n".join(blocks)


def _origin(report: Report) -> str:
    return "\n".join(printable(f"{name + ':':8} {value}") for name, value in origin(report))


def _summary(report: Report) -> str:
    """The headline and the notes come last, where a terminal leaves them in view."""
    lines = [headline(report)]
    if report["graded"]:
        means = f"quality {report['quality']:.3f}, mean reward {report['reward']:.3f}"
        lines.append(f"Over graded replies, mean {means}.")
    lines = list(map(printable, lines))
    return "\n".join([*lines, *(printable(f"Note: {note}") for note in report["notes"])])


def _section(section: Section) -> str:
    return "\n".join(
        filter(None, (section.title, table(section.header, _wrapped(section)), section.remark))
    )


def _wrapped(section: Section) -> Iterator[list[str]]:
    """A long last cell goes on over further lines."""
    for *head, last in section.rows:
        for line in textwrap.wrap(printable(last), WIDTH - 24) if len(head) == 1 else [last]:
            yield [*head, line]
            head = [""]


def _study(report: Report) -> str:
    study = study_of(report)
    lines = [(label if heads else f"  {label}", *cells) for label, cells, heads in study.lines]
    return f"{table(study.header, lines)}\n{textwrap.fill(study.caption, WIDTH)}"
