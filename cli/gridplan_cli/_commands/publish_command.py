"""`gridplan publish`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gridplan import DatasetError, GridplanError
from gridplan._data.dataset import open_dataset
from gridplan_cli._options import add_jobs, add_json
from gridplan_cli._terminal import dataset_table, print_json, printable, say, table
from .verify_command import find_errors

if TYPE_CHECKING:
    from gridplan_builder._publishing.plan import UploadPlan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a folder that build or import wrote")
    add("repo", metavar="OWNER/NAME", help="the dataset's name on the Hub")
    add("--public", action="store_true", help="make a new repo public (default: private)")
    add("--tag", metavar="TAG", help="name this release; an existing tag is never moved")
    add("--dry-run", action="store_true", help="show what would change, and change nothing")
    add("--overwrite", action="store_true", help="replace files that others changed on the Hub")
    add_jobs(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from gridplan._data.hub import TOKEN_REMEDY, token
    from gridplan_builder._publishing.bundle import read_bundle
    from gridplan_builder._publishing.plan import Target, check_target
    from gridplan_builder._publishing.upload import Upload

    source = open_dataset(args.folder)
    target = Target(args.repo, args.public, args.tag, args.overwrite)
    check_target(source, target)
    if not token():
        if not args.dry_run:
            raise GridplanError(f"publishing needs a Hub token with write access; {TOKEN_REMEDY}")
        say(f"With no token, a private repo looks like a missing one; {TOKEN_REMEDY}.")
    if errors := find_errors(source, args.jobs):
        say("\n".join(errors))
        raise DatasetError(f"{source.label} has errors, so nothing was uploaded; build it again")
    upload = Upload(read_bundle(source), target)
    plan = upload.plan()
    shown = sys.stderr if args.json else sys.stdout
    print(printable(_describe(plan, args.repo)), file=shown, flush=True)
    commit = None if args.dry_run else upload.apply(plan)
    if args.json:
        print_json(
            {
                "repo": args.repo,
                "private": plan.private,
                "digest": source.manifest["digest"],
                "commit": commit,
                "tag": args.tag,
                "dry_run": args.dry_run,
                **plan.changes,
                "notes": plan.notes,
            }
        )
    elif args.dry_run:
        print("\nThis was a dry run; nothing has changed.")
    else:
        verb = "Published" if plan.changes_files else "Already published"
        print(f"\n{verb} as {args.repo}@{commit}" + (f", tagged {args.tag}" if args.tag else ""))
    return 0


def _describe(plan: "UploadPlan", repo: str) -> str:
    state = f"is at {plan.head}" if plan.head else "will be created"
    lines = [
        (change, path, "" if change == "delete" else f"{plan.bundle.size(path):,}")
        for change, paths in plan.changes.items()
        for path in paths
    ]
    parts = [
        dataset_table(plan.bundle.manifest),
        f"The {'private' if plan.private else 'public'} repo {repo} {state}.",
        table(("change", "file", "bytes"), lines) if lines else "No file needs to change.",
        *([f"The tag {plan.new_tag} will be created."] if plan.new_tag else []),
        *plan.notes,
    ]
    return "\n\n".join(parts)
