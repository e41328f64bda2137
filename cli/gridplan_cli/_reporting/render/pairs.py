"""What a report says about pairs of models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gridplan_cli._reporting.measure.summary import Report
from gridplan_cli._reporting.render.sections import Bar, Section
from gridplan_cli._reporting.wording import (
    counted,
    difference_text,
    is_open,
    level_gap_parts,
    points_span,
)


def conclusion(pairs: Sequence[Report]) -> str:
    """Which differences are clear: those whose 95% interval leaves out zero."""
    if not pairs:
        return "No two models have a task in common, so none are compared."
    if len(pairs) == 1:
        return _one_pair(pairs[0])
    sentences = [f"In success, {_ranking(pairs, 'interval')}."]
    if levelled := [pair for pair in pairs if pair["level_interval"]]:
        sentences.append(f"By level, {_ranking(levelled, 'level_interval')}.")
    return " ".join(sentences)


def pair_sections(pairs: Sequence[Report]) -> Iterator[Section]:
    if len(pairs) == 1:
        [pair] = pairs
        unpaired = counted(pair["unpaired"], "task")
        remark = f"Left out {unpaired} that only one model has." if pair["unpaired"] else ""
        groups = {**pair["tiers"], "all tiers": pair}
        yield _differences(f"{_name(pair)}, by tier", "tier", groups)._replace(remark=remark)
    elif pairs:
        yield _differences("Every pair of models", "pair", {_name(pair): pair for pair in pairs})


def _name(pair: Report) -> str:
    return f"{pair['second']} - {pair['first']}"


def _order(pair: Report, key: str) -> tuple[str, str] | None:
    """The better model and the worse, if that is clear."""
    low, high = pair[key]
    if low is not None and low > 0:
        return pair["second"], pair["first"]
    return (pair["first"], pair["second"]) if high is not None and high < 0 else None


def _one_pair(pair: Report) -> str:
    order = _order(pair, "interval")
    sentence = (
        f"{f'{order[0]} is better' if order else 'No clear difference'}: {_name(pair)} is "
        f"{'anywhere from ' * is_open(pair)}{difference_text(pair)} points "
        f"(95% interval {points_span(pair['interval'])}), "
        f"paired on {counted(pair['tasks'], 'task')}."
    )
    if not pair["level_interval"]:
        return sentence
    order = _order(pair, "level_interval")
    reading = f"{order[0]} is higher" if order else "no difference is clear"
    return f"{sentence} By level, {reading}: {_name(pair)} is {_level_gap(pair)}."


def _ranking(pairs: Sequence[Report], key: str) -> str:
    orders = [_order(pair, key) for pair in pairs]
    beaten = defaultdict(list)
    for better, worse in filter(None, orders):
        beaten[better].append(worse)
    if not beaten:
        return "no difference is clear"
    ranked = sorted(beaten.items(), key=lambda item: -len(item[1]))
    claims = [f"{better} is clearly better than {' and '.join(worse)}" for better, worse in ranked]
    return "; ".join([*claims, *["no other difference is clear"] * (None in orders)])


def _level_gap(figures: Report) -> str:
    known = figures.get("level_interval")
    return "{} (95% interval {} to {})".format(*level_gap_parts(figures)) if known else ""


def _differences(title: str, field: str, groups: dict[str, Report]) -> Section:
    rows, bars = [], []
    for label, figures in groups.items():
        text, interval = difference_text(figures), figures["interval"]
        counts = (f"{figures[key]:,}" for key in ("better", "worse"))
        tasks = f"{figures['tasks']:,}"
        rows.append((label, tasks, text, points_span(interval), *counts, _level_gap(figures)))
        bars.append(Bar(label, None if is_open(figures) else figures["difference"], text, interval))
    levels = "levels" * any(row[-1] for row in rows)
    header = (field, "tasks", "points", "95% interval", "tasks gained", "lost", levels)
    return Section(title, header, rows, bars, signed=True)
