"""A report as plain text."""

import textwrap
from collections.abc import Iterator

from gridplan_cli._terminal import table
from gridplan_schema._validation import printable
from .. import wording
from ..measure.summary import Report
from .sections import Section, breakdown, games_section, headline, levels_section, origin, sections
from .study import Study, conclusion, lettered, pair_sections, study_of

WIDTH, MAX_ROWS = 100, 13


def to_text(report: Report) -> str:
    """One screen, with the result first."""
    blocks = _of_several(report) if "runs" in report else _of_one(report)
    runs = report.get("runs", [report])
    notes = [
        f"Note on {run['letter']}: {note}" if len(runs) > 1 else f"Note: {note}"
        for run in runs
        for note in run["notes"]
    ]
    last = _filled(*notes, "Add --full for every table, or --html for a page.")
    return "\n\n".join([*blocks, last])


def _of_one(report: Report) -> Iterator[str]:
    model = (report["model"] or "The replies") + wording.tools_remark(report)
    tasks = wording.counted(report["tasks"], "task")
    if len(report["selection"]) < 3:
        tasks = "; ".join(map(wording.selection_text, report["selection"]))
    yield _filled(headline(report), f"{model} in {wording.run_path(report)}, on {tasks}.")
    if not report["graded"]:
        return
    if len(report["subsets"]) > 1:
        yield _section(breakdown("subset", report["subsets"]))
    elif report["levels"]:
        yield _section(_levels_with_scale(report))
    elif not report["games"]:
        yield _section(breakdown("tier", report["tiers"]))
    if report["games"]:
        games = games_section(report["games"])
        yield _section(games._replace(rows=[it for it in games.rows if it[1] == "all"], remark=""))
    counts = (f"{n:,} {wording.spaced(name)}" for name, n in report["outcomes"].items() if n)
    used = report["tokens"]["completion"]
    tokens = f" Completion tokens: {used:,}." if used else ""
    calls = [wording.calls_text(report["tool_calls"])] if report["tool_calls"] else []
    yield _filled(f"Outcomes: {', '.join(counts)}.{tokens}", *calls)


def _levels_with_scale(report: Report) -> Section:
    """Without decimals, so that ten levels fit the width."""
    scale = report["scale"]
    searches = (
        f"{tier} " + ", ".join(f"{wording.level_parts(it)[0]} {name}" for name, it in own.items())
        for tier, own in scale.items()
    )
    remark = _filled(f"Levels of searches without a model: {'; '.join(searches)}.") if scale else ""
    return levels_section(report, "{:.0%}".format)._replace(remark=remark)


def _of_several(report: Report) -> Iterator[str]:
    models = lettered(report)
    if len(models) > 1:
        names = (f"{letter}: {name}" for letter, name in models.items())
        yield _filled(conclusion(report["comparisons"]), *names)
    else:
        yield _filled(f"{models['A']}, over {len(report['runs'])} runs.")
    study = study_of(report, tokens=False, names=False)
    lines = study.lines if len(study.lines) <= MAX_ROWS else [it for it in study.lines if it.heads]
    yield _study(Study(study.header, lines, study.sentences[:1]))


def _filled(*paragraphs: str) -> str:
    wrapper = textwrap.TextWrapper(WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(each)) for each in paragraphs)


def to_full_text(report: Report) -> str:
    """One run in full. Of several, the table and the comparisons."""
    if "runs" not in report:
        return "\n\n".join([_origin(report), *map(_section, sections(report)), _summary(report)])
    blocks = [f"{run['letter']}\n{_origin(run)}\n{_summary(run)}" for run in report["runs"]]
    blocks.append(_study(study_of(report)))
    if len(report["table"]["models"]) > 1:
        pairs = report["comparisons"]
        blocks += [*map(_section, pair_sections(pairs)), conclusion(pairs)]
    return "\n\n".join(blocks)


def _origin(report: Report) -> str:
    return "\n".join(printable(f"{name + ':':8} {value}") for name, value in origin(report))


def _summary(report: Report) -> str:
    """The headline and the notes come last, where a terminal leaves them in view."""
    lines = [headline(report)]
    if report["quality"] is not None:
        means = f"quality {report['quality']:.3f}, mean reward {report['reward']:.3f}"
        lines.append(f"Over graded replies, mean {means}.")
    if report["tool_calls"]:
        lines.append(wording.calls_text(report["tool_calls"]))
    lines += [f"Note: {note}" for note in report["notes"]]
    return "\n".join(map(printable, lines))


def _section(section: Section) -> str:
    parts = section.title, table(section.header, _wrapped(section)), section.remark
    return "\n".join(filter(None, parts))


def _wrapped(section: Section) -> Iterator[list[str]]:
    """A long last cell goes on over further lines."""
    for *head, last in section.rows:
        for line in textwrap.wrap(printable(last), WIDTH - 24) if len(head) == 1 else [last]:
            yield [*head, line]
            head = [""]


def _study(study: Study) -> str:
    lines = [(label if heads else f"  {label}", *cells) for label, cells, heads in study.lines]
    return f"{table(study.header, lines)}\n{textwrap.fill(study.caption, WIDTH)}"
