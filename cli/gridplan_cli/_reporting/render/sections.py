"""What a report says, in sentences and tables that the terminal and the page both show."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..measure.summary import Report
from ..wording import (
    counted,
    is_open,
    level_parts,
    percent,
    selection_text,
    shortened,
    spaced,
    span,
    success_bounds,
    success_text,
)

MAX_BASELINES = 8
BEST_OF_TIERS, NO_BASELINE = "each tier's best", "none solves a task"
MEANINGS = {
    "solved": "the answer succeeds",
    "wrong_plan": "a readable answer that fails",
    "format_failure": "no answer that the grader can read",
    "truncated": "failed: hit the token limit",
    "refused": "failed: refused, or stopped by a content filter",
    "overflow": "failed: the prompt does not fit the model",
    "timeout": "not graded: ran out of time",
    "provider_error": "not graded: the model's server failed",
    "other_error": "not graded: no reply for another cause",
}


class Bar(NamedTuple):
    label: str
    value: float | None
    caption: str
    interval: Sequence[float] | None = None
    baseline: float | None = None
    tone: str = "plain"


class Section(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    bars: Sequence[Bar] = ()
    remark: str = ""
    signed: bool = False
    """Whether the bars are differences, from -1 to 1."""


def origin(report: Report) -> Iterator[tuple[str, str]]:
    yield ("Run", report["run"]) if "run" in report else ("Replies", report["replies"])
    if report["model"]:
        yield "Model", report["model"]
    for name, value in report.get("settings", {}).items():
        yield "Setting", f"{spaced(name)} {shortened(json.dumps(value, ensure_ascii=False), 200)}"
    for data, selection in zip(report["data"], report["selection"], strict=True):
        split = f"{data['subset']}/{data['split']} of {data['dataset'] or 'the packaged release'}"
        if not selection["fresh"]:
            yield "Data", f"{split}, digest {data['digest'][:16]}"
        yield "Tasks", selection_text(selection)


def headline(report: Report) -> str:
    ungraded = report["errors"] + report["pending"]
    lacking = counted(ungraded, "rollout")
    if not report["graded"]:
        return f"There is no score: {lacking} gave no reply to grade."
    if report["adaptive"]:
        replies = f"{counted(report['graded'], 'reply')} to tasks near that level"
        missing = f", with {lacking} missing or ungraded" if ungraded else ""
        return f"{_level_headline(report['level'])} That is from {replies}{missing}."
    clustered = ", clustered by task" if report["groups"] else ""
    interval = f"95% interval {span(success_bounds(report))}{clustered}"
    replies = f"{counted(report['graded'], 'reply')} to {counted(report['tasks'], 'task')}"
    sentence = f"Success {success_text(report)} ({interval}) on {replies}."
    if is_open(report):
        sentence = (
            f"Success is anywhere from {success_text(report)} ({interval}), "
            f"with {replies} and {lacking} missing or ungraded."
        )
    return f"{_level_headline(report['level'])} {sentence}" if report["level"] else sentence


def _level_headline(found: Report) -> str:
    (level, low, high), (first, last) = level_parts(found), found["tried"]
    where = {
        "above": f"above {last}, the highest tried",
        "below": f"below {first}, the lowest tried",
    }.get(found["beyond"], f"anywhere from {level}" if is_open(found) else level)
    return f"On {found['subset']}, the 50% level is {where} (95% interval {low} to {high})."


def best_baseline_name(figures: Report) -> str:
    """Blank where no single policy has the figure, as over several tiers."""
    best = figures["best_baseline"]
    return next(
        (name for name, share in figures["baselines"].items() if best and share == best), ""
    )


def success_bar(label: str, figures: Report, baseline: float | None = None) -> Bar:
    """The bar ends at what is certain."""
    least = figures["range"][0] if is_open(figures) else figures["success"]
    return Bar(label, least, success_text(figures), success_bounds(figures), baseline)


def sections(report: Report) -> Iterator[Section]:
    if report["rollouts"]:
        yield _outcomes(report["outcomes"])
    if report["graded"]:
        verdicts = _shares("Verdicts", ("verdict", "replies"), report["verdicts"])
        if report["adaptive"]:
            yield from (*_levels(report), _tasks_by_level(report), verdicts)
        else:
            yield from (verdicts, *_scores(report))
    if report["groups"]:
        yield _passes(report)
    if messages := report["error_messages"]:
        rows = [(f"{it['count']:,}", spaced(it["outcome"]), it["message"]) for it in messages]
        yield Section("Most common errors", ("rollouts", "outcome", "message"), rows)


def _scores(report: Report) -> Iterator[Section]:
    if len(subsets := report["subsets"]) > 1:
        tiers = {f"{name}/{k}": v for name, own in subsets.items() for k, v in own["tiers"].items()}
        yield breakdown("subset", subsets)
        yield breakdown("tier", tiers)
    else:
        yield breakdown("tier", report["tiers"])
        yield breakdown("difficulty", report["difficulties"])
    if report["levels"]:
        yield from _levels(report)
    if report["games"]:
        yield games_section(report["games"])
    if len(report["kinds"]) > 1:
        yield breakdown("kind", report["kinds"])
    if (metrics := _metrics(report["kinds"])).rows:
        yield metrics
    if report["tokens"]["replies"]:
        yield _tokens(report["tokens"])
    yield _baselines(report)


def _shares(title: str, header: Sequence[str], counts: dict[str, int]) -> Section:
    rows, bars, total = [], [], sum(counts.values())
    for name, count in counts.items():
        share = count / total
        rows.append((spaced(name), f"{count:,}", percent(share)))
        bars.append(Bar(spaced(name), share, f"{count:,} ({percent(share)})", tone=name))
    return Section(title, (*header, "share"), rows, bars)


def _outcomes(counts: dict[str, int]) -> Section:
    section = _shares("Outcomes", ("outcome", "rollouts"), counts)
    rows = [(*row, MEANINGS[name]) for row, name in zip(section.rows, counts, strict=True)]
    return section._replace(header=(*section.header, "meaning"), rows=rows)


def breakdown(field: str, groups: dict[str, Report]) -> Section:
    rows, bars = [], []
    for label, figures in groups.items():
        baseline, quality = figures["best_baseline"], figures["quality"]
        counts = (f"{figures[key]:,}" for key in ("tasks", "graded", "errors"))
        success = success_text(figures), span(success_bounds(figures))
        name = best_baseline_name(figures) if field == "tier" else ""
        mean_quality = "-" if quality is None else f"{quality:.3f}"
        rows.append((label, *counts, *success, mean_quality, percent(baseline), name))
        bars.append(success_bar(label, figures, baseline))
    header = (field, "tasks", "graded", "errors", "success", "95% interval", "quality")
    named = "name" if field == "tier" else ""
    return Section(f"By {field}", (*header, "best baseline", named), rows, bars)


def _by_level(tiers: dict[str, Report], cell: Callable[[Report], str]) -> list[list[str]]:
    """A header, and a row for each tier."""
    grid = {tier: own["difficulties"] for tier, own in tiers.items()}
    levels = sorted({level for own in grid.values() for level in own}, key=int)
    rows = ([k, *(cell(own[n]) if n in own else "-" for n in levels)] for k, own in grid.items())
    return [["tier", *levels], *rows]


def levels_section(report: Report, spell: Callable[[float], str] = percent) -> Section:
    levels = report["levels"]
    tiers = {tier: report["tiers"][tier] for tier in levels}
    header, *rows = _by_level(tiers, lambda figures: success_text(figures, spell))
    rows = [[tier, *cells, _level_text(levels[tier])] for tier, *cells in rows]
    return Section("Success by level", (*header, "50% level"), rows)


def _level_text(found: Report) -> str:
    return "{} ({} to {})".format(*level_parts(found))


def _tasks_by_level(report: Report) -> Section:
    header, *rows = _by_level(report["tiers"], lambda figures: f"{figures['tasks']:,}")
    used = report["tokens"]["completion"]
    remark = f"The replies took {used:,} completion tokens." if used else ""
    return Section("Tasks by level", header, rows, remark=remark)


def _levels(report: Report) -> Iterator[Section]:
    yield levels_section(report)
    rows = [
        (tier, name, _level_text(found))
        for tier, searches in report["scale"].items()
        for name, found in searches.items()
    ]
    remark = "These searches played no part in choosing tasks. Their levels are on the dev split."
    if rows:
        header = ("tier", "search", "50% level")
        yield Section("Searches on the same scale", header, rows, remark=remark)


def games_section(tiers: dict[str, Report]) -> Section:
    def signed(points: float | None) -> str:
        return "-" if points is None else f"{points:+.1f}"

    rows = [
        (
            tier,
            level,
            f"{it['deals']:,}",
            percent(it["wins"]),
            percent(it["reference_wins"]),
            f"{it['finished']:,}",
            *(signed(it[name]) for name in ("margin", "reference_margin", "difference")),
            " to ".join(map(signed, it["interval"] or [None])),
        )
        for tier, own in tiers.items()
        for level, it in {**own["difficulties"], "all": own}.items()
    ]
    wins = ("tier", "level", "deals", "wins", "reference", "finished")
    header = (*wins, "margin", "reference", "difference", "95% interval")
    remark = (
        "Luck decides part of each game, so it has no 50% level. The reference player had the same "
        "deals. Margins are in points, over the deals that were played to the end."
    )
    return Section("Against the reference player", header, rows, remark=remark)


def _metrics(kinds: dict[str, Report]) -> Section:
    rows = [
        (kind, ", ".join(f"{spaced(k)} {mean:.3g}" for k, mean in own["metrics"].items() if mean))
        for kind, own in kinds.items()
        if any(own["metrics"].values())
    ]
    return Section("Each kind's own metrics", ("kind", "means other than 0"), rows)


def _tokens(tokens: Report) -> Section:
    rows, bars = [], []
    for it in tokens["by_length"]:
        label, success = f"{it['up_to']:,}", percent(it["success"])
        rows.append((label, f"{it['replies']:,}", success, percent(it["solved_within"])))
        replies = counted(it["replies"], "reply")
        bars.append(Bar(f"up to {label} ({replies})", it["success"], success))
    used = (
        f"{tokens[name]:,} {name} (mean {mean:,.0f})"
        for name, mean in tokens["mean"].items()
        if mean
    )
    header = ("tokens, up to", "graded replies", "success", "of all, solved within")
    remark = f"Tokens used: {', '.join(used) or 'none'}."
    return Section("By completion tokens", header, rows, bars, remark)


def _baselines(report: Report) -> Section:
    """A policy applies to some tiers only, so of several tiers each has its own line."""
    tiers, sampled = report["tiers"], report["baseline_tasks"]
    if len(tiers) == 1:
        scores = dict(islice(report["baselines"].items(), MAX_BASELINES))
    else:
        scores = {BEST_OF_TIERS: report["best_baseline"]} | {
            f"{tier}: {best_baseline_name(own) or NO_BASELINE}": own["best_baseline"]
            for tier, own in tiers.items()
        }
    rows = [(name, percent(share)) for name, share in scores.items()]
    bars = [success_bar("these replies", report)]
    bars += [Bar(name, share, percent(share), tone="baseline") for name, share in scores.items()]
    tasks = "the same tasks" if sampled == report["tasks"] else f"{sampled:,} of the tasks"
    remark = f"What simple policies score without a model, on {tasks}. --json gives them all."
    return Section("Baselines", ("baseline", "success"), rows, bars, remark)


def _passes(report: Report) -> Section:
    passes, tasks = report["pass_at_k"], report["pass_at_k_tasks"]
    rows = [(k, percent(share), f"{tasks[k]:,}") for k, share in passes.items()]
    fewer = {k: f" ({counted(n, 'task')})" for k, n in tasks.items() if n < report["tasks"]}
    bars = [Bar(f"pass@{k}{fewer.get(k, '')}", it, percent(it)) for k, it in passes.items()]
    remark = (
        f"Mixed rewards, which are what a trainer learns from: {percent(report['mixed_groups'])} "
        f"of {counted(report['groups'], 'group')}. A group is a task with several graded replies."
    )
    if is_open(report):
        remark += " These figures leave out the rollouts that are missing or ungraded."
    return Section("Several replies to a task", ("k", "pass@k", "tasks"), rows, bars, remark)
