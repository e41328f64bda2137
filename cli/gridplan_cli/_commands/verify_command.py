"""`gridplan verify`."""

import argparse
from typing import Any

from gridplan._data.dataset import Source, open_dataset, row_count
from gridplan_cli._options import DATASET_HELP, add_jobs, add_json
from gridplan_cli._terminal import dataset_table, print_json, progress_bar, say, table
from gridplan_schema._validation import brief


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help=DATASET_HELP)
    add_jobs(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_builder._dataset.baselines import baseline_figures
    from gridplan_builder._dataset.shards import is_from_this_version
    from gridplan_builder._dataset.verifying import MAX_ERRORS

    source = open_dataset(args.dataset)
    digest, total = source.manifest["digest"], row_count(source.manifest)
    errors = find_errors(source, args.jobs)
    figures = {"baselines": {}} if errors else baseline_figures(source)
    if args.json:
        found = {
            "ok": not errors,
            "faults": errors,
            "rebuilt": is_from_this_version(source.manifest),
            **figures,
        }
        print_json({"dataset": source.name, "digest": digest, "rows": total, **found})
    elif not errors:
        print(dataset_table(source.manifest))
        for subset, splits in figures["baselines"].items():
            print(f"\nWhat baselines solve in {subset}:\n{_baseline_table(splits)}")
            for split, tiers in figures["levels"].get(subset, {}).items():
                print(f"\nBy level in {subset}/{split} (* a filter):\n{_level_table(tiers)}")
            for split, tiers in figures["rewards"].get(subset, {}).items():
                print(f"\nThe best baseline's rewards in {subset}/{split}:\n{_reward_table(tiers)}")
        print(f"\nAll {total:,} rows of {source.label} are valid.")
    if errors:
        more = " or more" if len(errors) == MAX_ERRORS else ""
        say("\n".join(errors))
        say(f"gridplan: {len(errors)}{more} errors in {source.label}; build or download it again")
    return 1 if errors else 0


def find_errors(source: Source, jobs: int | None) -> list[str]:
    from gridplan_builder._dataset.shards import generator, is_from_this_version
    from gridplan_builder._dataset.verifying import verify
    from gridplan_builder._generate.workers import available_cores, start_workers

    say(f"Verifying {source.label}, digest {source.manifest['digest']}")
    if source.manifest["recipe"] and not is_from_this_version(source.manifest):
        say(
            f"It was built by {brief(source.manifest['generator'])}, and this is {generator()}. "
            "Samplers differ between versions, so everything is checked but the rebuild from seeds."
        )
    total = row_count(source.manifest)
    with start_workers(jobs or available_cores()) as workers, progress_bar(total) as progress:
        return verify(source, workers, progress)


def _baseline_table(splits: dict[str, dict[str, dict[str, float]]]) -> str:
    lines = dict.fromkeys(
        (tier, name) for tiers in splits.values() for tier in tiers for name in tiers[tier]
    )
    tiers = list(dict.fromkeys(tier for tier, _ in lines))

    def figures(tier: str, name: str) -> list[str]:
        scores = (split.get(tier, {}).get(name) for split in splits.values())
        return ["-" if score is None else f"{score:.1%}" for score in scores]

    ordered = sorted(lines, key=lambda line: tiers.index(line[0]))
    return table(("tier", "baseline", *splits), ((*line, *figures(*line)) for line in ordered))


def _level_table(tiers: dict[str, dict[str, Any]]) -> str:
    numbers = sorted({number for levels in tiers.values() for number in levels}, key=int)

    def figure(level: dict[str, Any] | None, name: str) -> str:
        if level is None or name not in level["scores"]:
            return "-"
        star = "*" if name in level["filters"] else ""
        return f"{star}{level['scores'][name]:.0%}"

    lines = (
        (tier, name, *(figure(levels.get(number), name) for number in numbers))
        for tier, levels in tiers.items()
        for name in dict.fromkeys(name for level in levels.values() for name in level["scores"])
    )
    return table(("tier", "baseline", *numbers), lines)


def _reward_table(tiers: dict[str, dict[str, float]]) -> str:
    lines = ((tier, *(f"{mean:.3f}" for mean in means.values())) for tier, means in tiers.items())
    return table(("tier", "quality", "rubric, with an essay", "optimal plan, no essay"), lines)
