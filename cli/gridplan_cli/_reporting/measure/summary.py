"""A tally as the JSON object of a report. The text and the page are drawn from this alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from gridplan._grading.outcomes import GRADED_OUTCOMES, UNGRADED_OUTCOMES
from ..read.rollouts import PENDING, VERDICTS, SplitOrigin
from ..read.runs import split_size
from ..wording import counted
from .baselines import BaselineCache, Baselines, scale_of
from .calls import call_figures
from .crossing import level_of, ranked_subsets
from .estimates import pass_at_k, success_interval, totals, useful_ks
from .games import against_reference
from .tally import Tally, TaskGroup, in_order, tier_names

Report = dict[str, Any]

LISTED_MESSAGES = 5
_FAILURES = {
    "refused": ("rollout", "failed by a refusal or a filter"),
    "overflow": ("rollout", "failed by not fitting the model"),
    "format_failure": ("format failure", "gave no answer"),
}


def notes_on(report: Mapping[str, Any], tally: Tally) -> Iterator[str]:
    if report["pending"]:
        done, planned = report["rollouts"], report["rollouts"] + report["pending"]
        yield f"The run is unfinished, with {done:,} of {planned:,} rollouts."
    if report["errors"]:
        yield f"{counted(report['errors'], 'rollout')} gave no reply, and can be run again."
    causes = {each["outcome"]: each["message"] for each in report["failure_messages"]}
    unanswered = sum(n for (name, _), n in tally.failures.items() if name == "format_failure")
    counts = report["outcomes"] | {"format_failure": unanswered}
    if count := counts["truncated"]:
        yield f"{counted(count, 'failed reply')} hit the token limit; a higher one may help."
    for outcome, (noun, words) in _FAILURES.items():
        if counts[outcome]:
            cause = f" The most common cause: {causes[outcome]}" if outcome in causes else ""
            yield f"{counted(counts[outcome], noun)} {words}.{cause}"
    if tally.unknown_finishes:
        reasons = ", ".join(map(repr, sorted(tally.unknown_finishes)))
        yield (
            f"The server ended {counted(tally.unknown_finishes.total(), 'reply')} for a reason "
            f"that gridplan does not know ({reasons}); each is graded as it stands."
        )
    if tally.thinking and not tally.closed_thinking:
        yield "No reply closes its thinking, so none has an answer. Is --thinking right here?"
    if report["tool_calls"] and not report["tool_calls"]["calls"]:
        yield "No reply called a tool. Check that the server supports tool calls for this model."
    if len(report["data"]) > 1:
        yield f"The overall figures pool {len(report['data'])} splits."
    if tally.repeated:
        yield f"Left out {counted(tally.repeated, 'repeated record')}: a rollout counts once."
    if tally.regraded:
        yield (
            f"The run's own record of success differs on {counted(tally.regraded, 'reply')}; "
            "this report grades each reply afresh."
        )


def summarise(tally: Tally, notes: Sequence[str], known: BaselineCache) -> Report:
    # Sums of floats depend on their order, and that of the rollouts is down to chance.
    results = [tally.results[task] for task in sorted(tally.results)]
    scores: dict[TaskGroup, Counter[tuple[int, int]]] = defaultdict(Counter)
    for result in (each for each in results if each.replies):
        scores[result.stratum][result.replies, result.solved] += 1
    groups, mixed = sum(it.replies > 1 for it in results), sum(it.mixed for it in results)
    adaptive = any(each.is_fresh for each in tally.data)
    sampled = [] if adaptive else tally.tasks.items()
    key = frozenset((stratum, row["id"]) for stratum, row in sampled)
    if key not in known:
        known[key] = Baselines(sampled)
    baselines = known[key]
    strata = in_order(tally.outcomes)

    def figures(chosen: Collection[TaskGroup]) -> Report:
        outcomes = sum((tally.outcomes[each] for each in chosen), Counter[str]())
        own = sum((scores[each] for each in chosen), Counter[tuple[int, int]]())
        graded, solved = totals(own)
        errors = sum(outcomes[name] for name in UNGRADED_OUTCOMES)
        pending = outcomes[PENDING] + tally.unplaced
        planned = graded + errors + pending
        return {
            "graded": graded,
            "success": solved / graded if graded else None,
            "interval": list(success_interval(own)) if graded else None,
            "range": [solved / planned, (solved + errors + pending) / planned],
            "errors": errors,
            "pending": pending,
            "tasks": own.total(),
            "quality": sum(tally.quality[each] for each in chosen) / graded if graded else None,
            "outcomes": {name: outcomes[name] for name in (*GRADED_OUTCOMES, *UNGRADED_OUTCOMES)},
            **baselines.on(chosen),
        }

    def of_tier(own: Sequence[TaskGroup]) -> Report:
        return figures(own) | {"difficulties": _by("difficulty", own, figures)}

    def of_subset(own: Sequence[TaskGroup]) -> Report:
        tokens = tally.tokens[own[0].subset].figures()
        return figures(own) | {"tiers": _by("tier", own, of_tier), "tokens": tokens}

    def of_kind(own: Sequence[TaskGroup]) -> Report:
        found, sums = figures(own), tally.metrics[own[0].kind]
        return found | {"metrics": {k: round(v / found["graded"], 9) for k, v in sums.items()}}

    def margins(own: Sequence[TaskGroup]) -> Report:
        return against_reference([it for it in results if it.replies and it.stratum in own])

    def of_game(own: Sequence[TaskGroup]) -> Report:
        return margins(own) | {"difficulties": _by("difficulty", own, margins)}

    def level(own: Sequence[TaskGroup]) -> Report | None:
        tasks = [it for it in results if it.stratum in own and it.stratum.has_level]
        # Without the tasks that an unfinished run lacks, its level could lie anywhere.
        return level_of(tasks) if tasks and not tally.unplaced else None

    played = [each for each in strata if each.by_chance and scores[each]]
    whole, everything = figures(strata), sum(scores.values(), Counter[tuple[int, int]]())
    passes = {k: pass_at_k(everything, k) for k in useful_ks(everything)}
    ranked = next(iter(ranked_subsets(strata)), None)
    ladder = level([each for each in strata if each.subset == ranked])
    splits = sorted(tally.data, key=lambda data: data[1:])
    messages: list[Report] = [
        {"outcome": outcome, "message": message, "count": count}
        for (outcome, message), count in tally.failures.most_common()
    ]
    errors = [it for it in messages if it["outcome"] in UNGRADED_OUTCOMES]
    commonest = {it["outcome"]: it for it in reversed(messages) if it["outcome"] in GRADED_OUTCOMES}
    report = {
        "model": ", ".join(sorted(tally.models)) or None,
        "data": [data._asdict() for data in splits],
        "selection": [_selection(data, tally.data[data]) for data in splits],
        "rollouts": whole["graded"] + whole["errors"],
        **whole,
        "baseline_tasks": len(sampled),
        "reward": tally.reward / whole["graded"] if whole["graded"] else None,
        "verdicts": {name: tally.verdicts[name] for name in VERDICTS},
        "pass_at_k": {str(k): value for k, (value, _) in passes.items()},
        "pass_at_k_tasks": {str(k): tasks for k, (_, tasks) in passes.items()},
        "groups": groups,
        "mixed_groups": mixed / groups if groups else None,
        "tiers": _by("tier", strata, of_tier),
        "difficulties": _by("difficulty", strata, figures),
        "subsets": _by("subset", strata, of_subset),
        "kinds": _by("kind", strata, of_kind),
        "level": ladder and {"subset": ranked, **ladder},
        "levels": {tier: found for tier, found in _by("tier", strata, level).items() if found},
        "adaptive": adaptive,
        "scale": scale_of(tally.data, tier_names(strata).values()),
        "games": _by("tier", played, of_game),
        "tokens": tally.tokens[None].figures(),
        "tool_calls": call_figures(results),
        "error_messages": errors[:LISTED_MESSAGES],
        "failure_messages": list(commonest.values()),
    }
    if adaptive:
        _drop_means(report)
    return report | {"notes": [*notes, *notes_on(report, tally)]}


def _drop_means(report: Report) -> None:
    """A mean over tasks that were chosen by the model's results is no score."""
    tiers = (tier for it in (report, *report["subsets"].values()) for tier in it["tiers"].values())
    for group in (report, *tiers, *report["subsets"].values(), *report["kinds"].values()):
        group.update(success=None, interval=None, quality=None, range=None)
    report.update(reward=None, difficulties={}, pass_at_k={}, pass_at_k_tasks={})
    for kind in report["kinds"].values():
        kind["metrics"] = {}


def _selection(data: SplitOrigin, counts: Mapping[TaskGroup, int]) -> Report:
    levels = [stratum.difficulty for stratum in counts]
    return {
        "subset": data.subset,
        "split": data.split,
        "fresh": data.is_fresh,
        "tasks": sum(counts.values()),
        "of": split_size(data) or None,
        "tiers": list(dict.fromkeys(stratum.tier for stratum in in_order(counts))),
        "difficulty": [min(levels), max(levels)],
    }


def _by(
    field: str, strata: Sequence[TaskGroup], measure: Callable[[list[TaskGroup]], object]
) -> Report:
    """For each value of the field, the figures of the strata that have it."""
    names = tier_names(strata) if field == "tier" else {it: getattr(it, field) for it in strata}
    groups = defaultdict(list)
    for stratum, name in names.items():
        groups[name].append(stratum)
    order = sorted(groups) if field == "difficulty" else groups
    return {str(name): measure(groups[name]) for name in order}
