"""`gridplan show`."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data import DEV, Slice, Source, open_dataset, read_slice
from gridplan_cli._options import DATASET_HELP, add_slice
from gridplan_cli._terminal import printable, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("id", nargs="?", metavar="ID", help="a task's id or its start, such as a kind's name")
    add("--subset", metavar="NAME", help="look only here (without ID: its first dev task)")
    add_slice(add)
    add("--dataset", metavar="DATASET", help=DATASET_HELP)
    add("--reply", metavar="TEXT", help="a reply to replay on the task")
    add("--prompt", action="store_true", help="print the task's prompt too")
    add("--out", type=Path, metavar="FILE", help="write an SVG file in place of drawing here")


def run(args: argparse.Namespace) -> int:
    from gridplan_builder._drawing import to_svg, to_terminal
    from gridplan_builder._tasks import scene_of

    if args.out and args.out.suffix.lower() != ".svg":
        raise GridplanError(f"--out writes SVG, so name the file {args.out.stem}.svg")
    row = _find(
        open_dataset(args.dataset),
        args.subset,
        args.id or "",
        read_slice(args.tier, args.difficulty),
    )
    scene = scene_of(row, args.reply)
    print(printable(f"{row['id']}: tier {row['tier']}, difficulty {row['difficulty']}"))
    if args.prompt:
        print(*(printable(message["content"]) for message in row["prompt"]), "", sep="\n")
    if args.out:
        args.out.write_text(to_svg(scene) + "\n", encoding="utf-8")
        say(f"Wrote {args.out}")
    else:
        print(to_terminal(scene, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    print(printable(f"An optimal answer: {row['answer']}"))
    return 0


def _find(source: Source, subset: str | None, prefix: str, part: Slice) -> dict[str, Any]:
    import pyarrow.compute as pc

    splits = [each for each in source.splits() if subset in (None, each[0])]
    if subset and not splits:
        source.entry(subset, DEV)
    for each in sorted(splits, key=lambda each: each[1] != DEV):
        for batch in source.batches(*each):
            begins = pc.starts_with(batch["id"], printable(prefix))
            if found := batch.filter(pc.and_(begins, part.mask(batch))):
                row: dict[str, Any] = found.slice(0, 1).to_pylist()[0]
                return row
    wanted = (
        repr(prefix) * bool(prefix),
        f"of {part}" * (not part.is_whole),
        subset and f"in {subset}",
    )
    raise GridplanError(
        f"{source.label} has no task {' '.join(filter(None, wanted))}; "
        "check the id, or name its dataset with --dataset"
    )
