"""What a report says, in sentences and tables that the terminal and the page both show."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gridplan_cli._reporting.measure import Report, levels_of
from gridplan_cli._reporting.wording import (
    counted,
    level_parts,
    percent,
    points,
    points_span,
    shortened,
    spaced,
    span,
)

MAX_BASELINES = 8
MAX_TIER_COLUMNS = 5
MEANINGS = {
    "solved": "the answer succeeds",
    "wrong_plan": "a readable answer that fails",
    "format_failure": "no answer that the grader can read",
    "truncated": "failed, and hit the token limit",
    "overflow": "failed: the transcript outgrew the context",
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
    for data in report["data"]:
        split = f"{data['subset']}/{data['split']} of {data['dataset'] or 'the packaged release'}"
        yield "Data", f"{split}, digest {data['digest'][:16]}"


def headline(report: Report) -> str:
    failed = counted(report["errors"], "rollout")
    if not report["graded"]:
        return f"There is no score: {failed} gave no reply to grade."
    clustered = ", clustered by task" if report["groups"] else ""
    sentences = [
        f"Success {percent(report['success'])} (95% interval {span(report['interval'])}"
        f"{clustered}) on {counted(report['graded'], 'reply')} "
        f"to {counted(report['tasks'], 'task')}."
    ]
    if report["errors"]:
        sentences.append(
            f"With the {failed} that gave no reply, it is anywhere from {span(report['range'])}."
        )
    if report["level"]:
        sentences.insert(0, _level_headline(report["level"]))
    return " ".join(sentences)


def _level_headline(found: Report) -> str:
    (level, low, high), (first, last) = level_parts(found), found["tried"]
    where = {
        "above": f"beyond level {last}, the highest tried",
        "below": f"before level {first}, the lowest tried",
    }.get(found["beyond"], f"at level {level}")
    return f"On the ladder, success falls to a half {where} (95% interval {low} to {high})."


def best_baseline(figures: Report) -> tuple[str, float | None]:
    name = next(iter(figures["baselines"]), "")
    share = figures["baselines"].get(name)
    return name if share else "", share


def sections(report: Report) -> Iterator[Section]:
    yield _outcomes(report)
    if report["graded"]:
        yield _shares("Verdicts", ("verdict", "replies"), report["verdicts"], report["graded"])
        if len(subsets := report["subsets"]) > 1:
            yield _breakdown("subset", subsets)
            named = {
                f"{name}/{k}": v for name, own in subsets.items() for k, v in own["tiers"].items()
            }
            yield _breakdown("tier", named)
        else:
            yield _breakdown("tier", report["tiers"])
            yield _breakdown("difficulty", report["difficulties"])
        if report["levels"]:
            yield _levels(report)
        if len(report["kinds"]) > 1:
            yield _breakdown("kind", report["kinds"])
        yield _metrics(report["kinds"])
        if report["tokens"]["replies"]:
            yield _tokens(report["tokens"])
        yield _baselines(report)
    if report["groups"]:
        yield _passes(report)
    if messages := report["error_messages"]:
        rows = [(f"{it['count']:,}", spaced(it["outcome"]), it["message"]) for it in messages]
        yield Section("Commonest errors", ("rollouts", "outcome", "message"), rows)


def _shares(title: str, header: Sequence[str], counts: dict[str, int], total: int) -> Section:
    rows = [(spaced(name), f"{count:,}", percent(count / total)) for name, count in counts.items()]
    bars = [
        Bar(label, count / total, f"{figure} ({share})", tone=name)
        for (name, count), (label, figure, share) in zip(counts.items(), rows, strict=True)
    ]
    return Section(title, (*header, "share"), rows, bars)


def _outcomes(report: Report) -> Section:
    counts = report["outcomes"]
    section = _shares("Outcomes", ("outcome", "rollouts"), counts, report["rollouts"])
    rows = [(*row, MEANINGS[name]) for row, name in zip(section.rows, counts, strict=True)]
    return section._replace(header=(*section.header, "meaning"), rows=rows)


def _breakdown(field: str, groups: dict[str, Report]) -> Section:
    rows, bars = [], []
    for label, figures in groups.items():
        name, baseline = best_baseline(figures)
        success, interval, quality = (figures[key] for key in ("success", "interval", "quality"))
        counts = (f"{figures[key]:,}" for key in ("tasks", "graded", "errors"))
        scores = percent(success), span(interval), "-" if quality is None else f"{quality:.3f}"
        rows.append((label, *counts, *scores, percent(baseline), name))
        bars.append(Bar(label, success, percent(success), interval, baseline))
    header = (field, "tasks", "graded", "errors", "success", "95% interval", "quality")
    return Section(f"By {field}", (*header, "best baseline", "name"), rows, bars)


def _levels(report: Report) -> Section:
    tiers = {tier: levels_of(report, tier) for tier in report["levels"]}
    levels = sorted({level for own in tiers.values() for level in own}, key=int)
    rows = [
        (
            tier,
            *(percent(tiers[tier].get(n, {}).get("success")) for n in levels),
            "{} ({} to {})".format(*level_parts(half)),
        )
        for tier, half in report["levels"].items()
    ]
    return Section("Success by level", ("tier", *levels, "falls to a half at"), rows)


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
        bars.append(
            Bar(f"up to {label} ({counted(it['replies'], 'reply')})", it["success"], success)
        )
    used = (
        f"{tokens[name]:,} {name} (mean {mean:,.0f})"
        for name, mean in tokens["mean"].items()
        if mean
    )
    header = ("tokens, up to", "replies", "success", "of all, solved within")
    return Section(
        "By completion tokens",
        header,
        rows,
        bars,
        f"Tokens used: {', '.join(used) or 'none'}.",
    )


def _baselines(report: Report) -> Section:
    scores = dict(islice(report["baselines"].items(), MAX_BASELINES))
    sampled = report["baseline_tasks"]
    columns = {"success": scores}
    if 1 < len(report["tiers"]) <= MAX_TIER_COLUMNS:
        columns |= {f"on {tier}": it["baselines"] for tier, it in report["tiers"].items()}
    rows = [(name, *(percent(each.get(name)) for each in columns.values())) for name in scores]
    bars = [Bar("these replies", report["success"], percent(report["success"]), report["interval"])]
    bars += [Bar(name, share, percent(share), tone="baseline") for name, share in scores.items()]
    tasks = "the same tasks" if sampled == report["tasks"] else f"{sampled:,} of the tasks"
    remark = f"What simple policies score without a model, on {tasks}."
    if len(scores) < len(report["baselines"]):
        remark += f" These are the best of {len(report['baselines'])}; --json gives them all."
    return Section("Baselines", ("baseline", *columns), rows, bars, remark)


def _passes(report: Report) -> Section:
    passes, tasks = report["pass_at_k"], report["pass_at_k_tasks"]
    rows = [(k, percent(share), f"{tasks[k]:,}") for k, share in passes.items()]
    fewer = {k: f" ({counted(n, 'task')})" for k, n in tasks.items() if n < report["tasks"]}
    bars = [Bar(f"pass@{k}{fewer.get(k, '')}", it, percent(it)) for k, it in passes.items()]
    remark = (
        f"Mixed rewards, which are what a trainer learns from: {percent(report['mixed_groups'])} "
        f"of {counted(report['groups'], 'group')}. A group is a task with several graded replies."
    )
    return Section("Several replies to a task", ("k", "pass@k", "tasks"), rows, bars, remark)


def comparison_headline(comparison: Report) -> str:
    low, high = comparison["interval"]
    reading = "B is better" if low > 0 else "A is better" if high < 0 else "No clear difference"
    return (
        f"{reading}: B - A is {points(comparison['difference'])} points "
        f"(95% interval {points_span(comparison['interval'])}), "
        f"paired on {counted(comparison['tasks'], 'task')}."
    )


def comparison_section(comparison: Report) -> Section:
    rows, bars = [], []
    for label, figures in (*comparison["tiers"].items(), ("all tiers", comparison)):
        difference, interval = figures["difference"], figures["interval"]
        scores = percent(figures["first"]), percent(figures["second"]), points(difference)
        counts = f"{figures['better']:,}", f"{figures['worse']:,}"
        rows.append((label, f"{figures['tasks']:,}", *scores, points_span(interval), *counts))
        bars.append(Bar(label, difference, points(difference), interval))
    header = ("tier", "tasks", "A", "B", "B - A", "95% interval", "B better", "A better")
    unpaired = counted(comparison["unpaired"], "task")
    remark = f"Left out {unpaired} graded in only one run." if comparison["unpaired"] else ""
    return Section("Paired difference", header, rows, bars, remark, signed=True)
