"""The baselines' results on the release's dev tasks with levels, which take a minute to compute."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from gridplan._data.dataset import Source
from gridplan._data.splits import DEV
from gridplan_builder._sampling.subsets import has_levels
from gridplan_builder._tasks.baselines import baseline_scores
from gridplan_builder._tasks.maker import maker_of

FILE = Path(__file__).parents[1] / "assets" / "baselines.json"


def known_scores_text(release: Source) -> str:
    """A task has a mark for each baseline of its kind: 1, 0, or - where that does not apply."""
    names: dict[str, list[str]] = {}
    marks: dict[str, str] = {}
    searches: dict[str, Any] = {}
    for subset in filter(has_levels, release.manifest["subsets"]):
        for row, scores in baseline_scores(list(release.rows(subset, DEV))):
            maker = maker_of(row["kind"])
            own = names.setdefault(row["kind"], [*maker.baselines, *["random"] * bool(maker.guess)])
            marks[row["id"]] = "".join(f"{scores[it]:.0f}" if it in scores else "-" for it in own)
            for name in maker.searches:
                levels = (
                    searches.setdefault(subset, {}).setdefault(row["tier"], {}).setdefault(name, {})
                )
                tasks, solved = levels.get(row["difficulty"], (0, 0))
                levels[row["difficulty"]] = tasks + 1, solved + int(scores[name])
    digests = {subset: release.entry(subset, DEV)["digest"] for subset in searches}
    return (
        json.dumps({"digests": digests, "searches": searches, "names": names, "marks": marks})
        + "\n"
    )


@cache
def known() -> dict[str, Any]:
    return dict(json.loads(FILE.read_bytes()))


def known_scores(kind: str, task: str) -> dict[str, float] | None:
    if (marks := known()["marks"].get(task)) is None:
        return None
    pairs = zip(known()["names"][kind], marks, strict=True)
    return {name: float(mark) for name, mark in pairs if mark != "-"}
