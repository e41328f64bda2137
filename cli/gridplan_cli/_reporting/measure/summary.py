"""A tally as the JSON object of a report. The text and the page are drawn from this alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from gridplan._grading.outcomes import GRADED_OUTCOMES, UNGRADED_OUTCOMES
from gridplan_builder._sampling.subsets import has_levels
from gridplan_cli._reporting.measure.baselines import BaselineCache
from gridplan_cli._reporting.measure.estimates import pass_at_k, success_interval, totals, useful_ks
from gridplan_cli._reporting.measure.levels import level_of, ranked_subsets
from gridplan_cli._reporting.measure.notes import notes_on
from gridplan_cli._reporting.measure.order import in_order, tier_names
from gridplan_cli._reporting.measure.tally import Tally, TaskGroup
from gridplan_cli._reporting.measure.tokens import token_figures
from gridplan_cli._reporting.read.rollouts import PENDING, VERDICTS
from gridplan_cli._reporting.read.runs import split_size

Report = dict[str, Any]

LISTED_MESSAGES = 5


def summarise(tally: Tally, notes: Sequence[str], known: BaselineCache) -> Report:
    # Sums of floats depend on their order, and that of the rollouts is down to chance.
    results = [tally.results[task] for task in sorted(tally.results)]
    scores: dict[TaskGroup, Counter[tuple[int, int]]] = defaultdict(Counter)
    for result in (each for each in results if each.replies):
        scores[result.stratum][result.replies, result.solved] += 1
    groups, mixed = sum(it.replies > 1 for it in results), sum(it.mixed for it in results)
    sampled = tally.tasks.items()
    baselines, strata = known.on(sampled), in_order(tally.outcomes)

    def figures(chosen: Collection[TaskGroup]) -> Report:
        outcomes = sum((tally.outcomes[each] for each in chosen), Counter[str]())
        own = sum((scores[each] for each in chosen), Counter[tuple[int, int]]())
        graded, solved = totals(own)
        errors = sum(outcomes[name] for name in UNGRADED_OUTCOMES)
        pending = outcomes[PENDING] + tally.unplaced
        return {
            "graded": graded,
            "success": solved / graded if graded else None,
            "interval": list(success_interval(own)) if graded else None,
            "range": [
                (solved + more) / (graded + errors + pending) for more in (0, errors + pending)
            ],
            "errors": errors,
            "pending": pending,
            "tasks": own.total(),
            "quality": sum(tally.quality[each] for each in chosen) / graded if graded else None,
            "outcomes": {name: outcomes[name] for name in (*GRADED_OUTCOMES, *UNGRADED_OUTCOMES)},
            "baselines": baselines.on(chosen),
            "best_baseline": baselines.best(chosen),
        }

    def by_difficulty(among: Sequence[TaskGroup]) -> Report:
        members = _grouped("difficulty", sorted(among, key=lambda each: each.difficulty))
        return {name: figures(own) for name, own in members.items()}

    def by_tier(among: Sequence[TaskGroup]) -> Report:
        return {
            name: figures(own) | {"difficulties": by_difficulty(own)}
            for name, own in _tiers(among).items()
        }

    def of_kind(kind: str, own: Sequence[TaskGroup]) -> Report:
        found, sums = figures(own), tally.metrics[kind]
        return found | {"metrics": {k: round(v / found["graded"], 9) for k, v in sums.items()}}

    whole, everything = figures(strata), sum(scores.values(), Counter[tuple[int, int]]())
    passes = {k: pass_at_k(everything, k) for k in useful_ks(everything)}
    # Without the tasks that an unfinished run lacks, its level could lie anywhere.
    levelled = [it for it in results if has_levels(it.stratum.subset) and not tally.unplaced]
    ranked = ranked_subsets(strata)[:1]
    ladder = [each for each in levelled if each.stratum.subset in ranked]
    messages: list[Report] = [
        {"outcome": outcome, "message": message, "count": count}
        for (outcome, message), count in tally.failures.most_common()
    ]
    report = {
        "model": ", ".join(sorted(tally.models)) or None,
        "data": [data._asdict() for data in sorted(tally.data, key=lambda data: data[1:])],
        "selection": list(_selection(tally)),
        "rollouts": whole["graded"] + whole["errors"],
        **whole,
        "baseline_tasks": len(sampled),
        "reward": tally.reward / whole["graded"] if whole["graded"] else None,
        "verdicts": {name: tally.verdicts[name] for name in VERDICTS},
        "pass_at_k": {str(k): value for k, (value, _) in passes.items()},
        "pass_at_k_tasks": {str(k): tasks for k, (_, tasks) in passes.items()},
        "groups": groups,
        "mixed_groups": mixed / groups if groups else None,
        "tiers": by_tier(strata),
        "difficulties": by_difficulty(strata),
        "subsets": {
            name: figures(own)
            | {"tiers": by_tier(own), "tokens": token_figures([tally.tokens[name]])}
            for name, own in _grouped("subset", strata).items()
        },
        "kinds": {name: of_kind(name, own) for name, own in _grouped("kind", strata).items()},
        "level": {"subset": ranked[0], **level_of(ladder)} if ladder else None,
        "levels": {
            name: level_of(tasks)
            for name, own in _tiers(strata).items()
            if (tasks := [each for each in levelled if each.stratum in own])
        },
        "tokens": token_figures(tally.tokens.values()),
        "error_messages": [it for it in messages if it["outcome"] in UNGRADED_OUTCOMES][
            :LISTED_MESSAGES
        ],
        # The commonest for each outcome.
        "failure_messages": list(
            {
                it["outcome"]: it for it in reversed(messages) if it["outcome"] in GRADED_OUTCOMES
            }.values()
        ),
    }
    return report | {"notes": [*notes, *notes_on(report, tally)]}


def _selection(tally: Tally) -> Iterator[Report]:
    for data in sorted(tally.data, key=lambda data: data[1:]):
        counts = tally.data[data]
        levels = [stratum.difficulty for stratum in counts]
        yield {
            "subset": data.subset,
            "split": data.split,
            "tasks": sum(counts.values()),
            "of": split_size(data) or None,
            "tiers": list(dict.fromkeys(stratum.tier for stratum in in_order(counts))),
            "difficulty": [min(levels), max(levels)],
        }


def _tiers(strata: Iterable[TaskGroup]) -> dict[str, list[TaskGroup]]:
    members = defaultdict(list)
    for stratum, name in tier_names(strata).items():
        members[name].append(stratum)
    return members


def _grouped(field: str, strata: Iterable[TaskGroup]) -> dict[str, list[TaskGroup]]:
    members = defaultdict(list)
    for stratum in strata:
        members[str(getattr(stratum, field))].append(stratum)
    return members
