"""A tally as the JSON object of a report. The text and the page are drawn from this alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from gridplan._grading import has_turns
from gridplan_cli._reporting.measure.baselines import BaselineCache
from gridplan_cli._reporting.measure.estimates import pass_at_k, success_interval, totals, useful_ks
from gridplan_cli._reporting.measure.levels import half_level
from gridplan_cli._reporting.measure.order import in_order
from gridplan_cli._reporting.measure.tally import Stratum, Tally
from gridplan_cli._reporting.measure.tokens import token_figures
from gridplan_cli._reporting.read import FAILURES, GRADED_OUTCOMES, VERDICTS
from gridplan_cli._reporting.wording import counted

Report = dict[str, Any]

LADDER = "ladder"
LEVELLED = (LADDER, "play")
LISTED_MESSAGES = 5


def summarise(tally: Tally, notes: Sequence[str], known: BaselineCache) -> Report:
    # Sums of floats depend on their order, and that of the rollouts is down to chance.
    results = [tally.results[task] for task in sorted(tally.results)]
    scores: dict[Stratum, Counter[tuple[int, int]]] = defaultdict(Counter)
    for result in results:
        scores[result.stratum][result.replies, result.solved] += 1
    groups, mixed = sum(it.replies > 1 for it in results), sum(it.mixed for it in results)
    sampled = tally.tasks.items()
    baselines, strata = known.on(sampled), in_order(tally.outcomes)

    def possible(*endings: str) -> list[str]:
        """Only a task of several turns can overflow, so other reports do not list that."""
        episodes = any(has_turns(each.kind) for each in strata)
        return [name for name in endings if episodes or name != "overflow"]

    def figures(chosen: Collection[Stratum]) -> Report:
        outcomes = sum((tally.outcomes[each] for each in chosen), Counter[str]())
        own = sum((scores[each] for each in chosen), Counter[tuple[int, int]]())
        (graded, solved), errors = totals(own), sum(outcomes[name] for name in FAILURES)
        return {
            "graded": graded,
            "success": solved / graded if graded else None,
            "interval": list(success_interval(own)) if graded else None,
            "range": [count / (graded + errors) for count in (solved, solved + errors)],
            "errors": errors,
            "tasks": own.total(),
            "quality": sum(tally.quality[each] for each in chosen) / graded if graded else None,
            "outcomes": {name: outcomes[name] for name in possible(*GRADED_OUTCOMES, *FAILURES)},
            "baselines": baselines.on(chosen),
        }

    def by_difficulty(among: Sequence[Stratum]) -> Report:
        members = _grouped("difficulty", sorted(among, key=lambda each: each.difficulty))
        return {name: figures(own) for name, own in members.items()}

    def by_tier(among: Sequence[Stratum]) -> Report:
        return {
            name: figures(own) | {"difficulties": by_difficulty(own)}
            for name, own in _grouped("tier", among).items()
        }

    def of_kind(kind: str, own: Sequence[Stratum]) -> Report:
        found, sums = figures(own), tally.metrics[kind]
        return found | {"metrics": {k: round(v / found["graded"], 9) for k, v in sums.items()}}

    whole, everything = figures(strata), sum(scores.values(), Counter[tuple[int, int]]())
    passes = {k: pass_at_k(everything, k) for k in useful_ks(everything)}
    levelled = [each for each in results if each.stratum.subset in LEVELLED]
    ladder = [each for each in levelled if each.stratum.subset == LADDER]
    climbed = _grouped("tier", [it for it in strata if it.subset in LEVELLED and scores[it]])
    report = {
        "model": ", ".join(sorted(tally.models)) or None,
        "data": [data._asdict() for data in sorted(tally.data, key=lambda data: data[1:])],
        "rollouts": whole["graded"] + whole["errors"],
        **whole,
        "baseline_tasks": len(sampled),
        "reward": tally.reward / whole["graded"] if whole["graded"] else None,
        "verdicts": {name: tally.verdicts[name] for name in possible(*VERDICTS)},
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
        "level": half_level(ladder) if ladder else None,
        "levels": {
            tier: half_level(each for each in levelled if each.stratum.tier == tier)
            for tier in climbed
        },
        "tokens": token_figures(tally.tokens.values()),
        "error_messages": [
            {"outcome": outcome, "message": message, "count": count}
            for (outcome, message), count in tally.failures.most_common(LISTED_MESSAGES)
        ],
    }
    return report | {"notes": [*notes, *_cautions(report, tally)]}


def levels_of(report: Report, tier: str) -> Report:
    """The figures at each level of a tier that `levels` names."""
    subsets = (report["subsets"].get(name, {}).get("tiers", {}) for name in LEVELLED)
    return next(dict(tiers[tier]["difficulties"]) for tiers in subsets if tier in tiers)


def _grouped(field: str, strata: Iterable[Stratum]) -> dict[str, list[Stratum]]:
    members = defaultdict(list)
    for stratum in strata:
        members[str(getattr(stratum, field))].append(stratum)
    return members


def _cautions(report: Report, tally: Tally) -> Iterator[str]:
    outcomes = report["outcomes"]
    if outcomes["truncated"]:
        yield (
            f"{counted(outcomes['truncated'], 'failed reply')} hit the token limit; "
            "a higher limit may raise the score."
        )
    if len(report["data"]) > 1:
        yield f"The overall figures pool {len(report['data'])} splits."
    if tally.repeated:
        yield f"Left out {counted(tally.repeated, 'repeated record')}: a rollout counts once."
    if tally.regraded:
        yield (
            f"The run's own record of success differs on {counted(tally.regraded, 'reply')}; "
            "this report grades each reply afresh."
        )
