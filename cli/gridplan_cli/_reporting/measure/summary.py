"""A tally as the JSON object of a report. The text and the page are drawn from this alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from gridplan_cli._reporting.measure.baselines import Baselines
from gridplan_cli._reporting.measure.estimates import pass_at_k, success_interval, totals, useful_ks
from gridplan_cli._reporting.measure.tally import Stratum, Tally
from gridplan_cli._reporting.read import FAILURES, GRADED_OUTCOMES, VERDICTS
from gridplan_cli._reporting.wording import counted, percent

Report = dict[str, Any]

LISTED_MESSAGES = 5


def summarise(tally: Tally, notes: Sequence[str]) -> Report:
    scores: dict[Stratum, Counter[tuple[int, int]]] = defaultdict(Counter)
    groups = mixed = 0
    # Sums of floats depend on their order, and that of the rollouts is down to chance.
    for task in sorted(tally.results):
        result = tally.results[task]
        scores[result.stratum][result.replies, result.solved] += 1
        groups += result.replies > 1
        mixed += result.mixed
    sampled = tally.tasks.items()
    baselines, strata = Baselines(sampled), sorted(tally.outcomes)

    def figures(chosen: Collection[Stratum]) -> Report:
        outcomes = sum((tally.outcomes[each] for each in chosen), Counter[str]())
        own = sum((scores[each] for each in chosen), Counter[tuple[int, int]]())
        graded, solved = totals(own)
        return {
            "graded": graded,
            "success": solved / graded if graded else None,
            "interval": list(success_interval(own)) if graded else None,
            "errors": sum(outcomes[name] for name in FAILURES),
            "tasks": own.total(),
            "quality": sum(tally.quality[each] for each in chosen) / graded if graded else None,
            "outcomes": {name: outcomes[name] for name in (*GRADED_OUTCOMES, *FAILURES)},
            "baselines": baselines.on(chosen),
        }

    def by(field: str, among: Sequence[Stratum] = strata) -> dict[str, Report]:
        members = defaultdict(list)
        for stratum in among:
            members[getattr(stratum, field)].append(stratum)
        return {str(value): figures(members[value]) for value in sorted(members)}

    tiers = by("tier")
    for tier, own in tiers.items():
        own["difficulties"] = by("difficulty", [each for each in strata if each.tier == tier])

    whole, everything = figures(strata), sum(scores.values(), Counter[tuple[int, int]]())
    passes = {k: pass_at_k(everything, k) for k in useful_ks(everything)}
    report = {
        "model": ", ".join(sorted(tally.models)) or None,
        "data": [data._asdict() for data in sorted(tally.data, key=lambda data: data[1:])],
        "rollouts": whole["graded"] + whole["errors"],
        **whole,
        "baseline_tasks": len(sampled),
        "reward": tally.reward / whole["graded"] if whole["graded"] else None,
        "verdicts": {name: tally.verdicts[name] for name in VERDICTS},
        "pass_at_k": {str(k): value for k, (value, _) in passes.items()},
        "pass_at_k_tasks": {str(k): tasks for k, (_, tasks) in passes.items()},
        "groups": groups,
        "mixed_groups": mixed / groups if groups else None,
        "tiers": tiers,
        "difficulties": by("difficulty"),
        "error_messages": [
            {"outcome": outcome, "message": message, "count": count}
            for (outcome, message), count in tally.failures.most_common(LISTED_MESSAGES)
        ],
    }
    return report | {"notes": [*notes, *_cautions(report, tally)]}


def _cautions(report: Report, tally: Tally) -> Iterator[str]:
    outcomes = report["outcomes"]
    if report["errors"] and report["graded"]:
        yield (
            f"Success leaves out {counted(report['errors'], 'rollout')} that gave no reply. "
            f"With those as failures it is {percent(outcomes['solved'] / report['rollouts'])}."
        )
    if outcomes["truncated"]:
        yield (
            f"{counted(outcomes['truncated'], 'failed reply')} hit the token limit; "
            "a higher limit may raise the score."
        )
    if len(report["data"]) > 1:
        yield f"The figures pool {len(report['data'])} splits, and their tiers of the same name."
    if tally.repeated:
        yield f"Left out {counted(tally.repeated, 'repeated record')}: a rollout counts once."
    if tally.regraded:
        yield (
            f"The run's own record of success differs on {counted(tally.regraded, 'reply')}; "
            "this report grades each reply afresh."
        )
