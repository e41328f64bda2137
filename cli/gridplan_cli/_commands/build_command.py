"""`gridplan build`."""

import argparse
import os
import time
from pathlib import Path

from gridplan import GridplanError
from gridplan._data.dataset import row_count
from gridplan._data.slices import read_slice
from gridplan._data.splits import DEV, TRAIN
from gridplan._data.views import TEXT
from gridplan_cli._options import add_jobs, add_json, add_slice, add_view, whole_number
from gridplan_cli._terminal import dataset_table, print_json, progress_bar, say

MAX_ROWS = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    count = whole_number(0, MAX_ROWS)
    add("recipe", nargs="?", type=Path, metavar="RECIPE", help="TOML (default: the release's)")
    add("--out", type=Path, metavar="DIR", help="the dataset's folder (default: ./gridplan)")
    add("--overwrite", action="store_true", help="replace an imported or held-out dataset")
    add("--subset", action="append", default=[], metavar="NAME", help="only this one; repeatable")
    add_slice(add)
    add("--train", type=count, metavar="N", help="train rows in each subset")
    add("--dev", type=count, metavar="N", help="dev rows in each subset")
    add("--seed", type=whole_number(0, 2**63 - 1), metavar="N", help="overrides the recipe's")
    add_view(add)
    add_jobs(parser)
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add(
        "--heldout",
        type=whole_number(1, MAX_ROWS),
        metavar="N",
        help="build only a private test split of N rows, from GRIDPLAN_HELDOUT_SECRET",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan_builder._dataset.staging import Destination
    from gridplan_builder._dataset.writing import build
    from gridplan_builder._generate.recipe import (
        SECRET_VARIABLE,
        heldout_key,
        heldout_recipe,
        load_recipe,
        tier_plans,
    )
    from gridplan_builder._generate.streaming import view_gaps
    from gridplan_builder._generate.workers import available_cores, start_workers

    began = time.monotonic()
    counts = {split: n for split in (TRAIN, DEV) if (n := getattr(args, split)) is not None}
    part = read_slice(args.tier, args.difficulty)
    recipe = load_recipe(args.recipe, args.subset, counts, args.seed, part)
    key = None
    if args.heldout:
        key = heldout_key(os.environ.get(SECRET_VARIABLE))
        if args.out is None:
            raise GridplanError("--heldout needs --out, a folder separate from the public dataset")
        if counts:
            raise GridplanError("--heldout builds only a test split; leave out --train and --dev")
        recipe = heldout_recipe(recipe, args.heldout)
    view = args.view or TEXT
    plans = recipe["subsets"]
    tiers = (
        (subset, tier)
        for subset, plan in plans.items()
        for split in filter(plan["splits"].get, plan["splits"])
        for tier in tier_plans(subset, plan, split)
    )
    if gaps := view_gaps(tiers, view):
        if not args.skip_unviewable:
            raise gaps.refusal(can_skip=True)
        say(f"Leaving out some tasks, so there will be fewer rows. {gaps}")
    out = args.out or Path("gridplan")
    replaced = Destination.at(out).replaced
    total = sum(sum(plan["splits"].values()) for plan in plans.values())
    with (
        start_workers(args.jobs or available_cores(), args.scheduler) as workers,
        progress_bar(total) as progress,
    ):
        manifest = build(
            recipe, out, workers, key, progress, view, args.skip_unviewable, args.overwrite
        )
    if replaced:
        say(f"Replaced {replaced} in {out}")
    total = row_count(manifest)
    seconds = time.monotonic() - began
    if args.json:
        summary = {"out": str(out), "replaced": replaced and replaced._asdict(), "rows": total}
        print_json({**summary, "seconds": seconds, **manifest})
        return 0
    print(dataset_table(manifest))
    for note in manifest["exhausted"]:
        print(f"{note}; the rest of the tier made up for it")
    rows = f"{total:,} private rows" if manifest["private"] else f"{total:,} rows"
    print(f"\nBuilt {rows} in {out} in {seconds:.1f} s. Digest: {manifest['digest']}")
    return 0
