"""Checking rows one by one, trusting nothing that they say about themselves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gridplan import TaskError
from gridplan._data.splits import SPLITS
from gridplan._data.views import IMAGE, IMAGES, TEXT
from gridplan._grading.grading import Row, grade, read_task, tagged
from gridplan._grading.json_text import loads
from gridplan_builder._generate.recipe import SubsetRecipe, levels_of
from gridplan_builder._sampling.seeds import stratum_of
from gridplan_builder._sampling.strata import Stratum
from gridplan_builder._sampling.subsets import SUBSETS, strata_of
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import read_spec, solved_row
from gridplan_builder._tasks.splits import fingerprint_of, share_of
from gridplan_builder._tasks.views import view_fault
from gridplan_schema._validation import brief, explain, validator


class Checked(NamedTuple):
    name: str
    fingerprint: bytes | None
    """The fingerprint, if the spec could be read."""
    error: str | None


def check_rows(
    subset: str, plan: SubsetRecipe, split: str, view: str, stored: Sequence[Row]
) -> list[Checked]:
    rows = [row if view == TEXT else _in_text(row, view) for row in stored]
    checked = [_check(row, subset, split) for row in rows]
    valid = [row for row, result in zip(rows, checked, strict=True) if not result.error]
    unrebuilt = {id(row) for row in _not_from_their_seeds(subset, plan, split, valid)}
    unseeded = "its seed, tier and difficulty do not rebuild it"
    return [
        result._replace(error=unseeded) if id(row) in unrebuilt else result
        for row, result in zip(rows, checked, strict=True)
    ]


def without_images(row: Row) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != IMAGES}


def _in_text(row: Row, view: str) -> Row:
    """With its text prompt, if it has the view's own. Pictures are counted and not drawn again,
    since fonts are not rendered alike everywhere; the digest holds their pixels."""
    plain = without_images(row)
    with suppress(TaskError):
        problem, maker = read_task(row).problem, maker_of(row["kind"])
        if maker.views and not view_fault(row, view):
            pictures = len(maker.views.figures(problem)) if view == IMAGE else 0
            expected = [{"role": "user", "content": maker.views.prompt(problem, view)}]
            matches = row["prompt"] == expected and len(row.get(IMAGES) or ()) == pictures
            plain["prompt"] = [
                {"role": "user", "content": maker.prompt(problem) if matches else "?"}
            ]
    return plain


def _check(row: Row, subset: str, split: str) -> Checked:
    name, fingerprint = brief(row.get("id")), None
    if not validator("row")(row):
        return Checked(name, None, explain("row", row, "row")[0])
    try:
        kind = row["kind"]
        fingerprint = fingerprint_of(kind, read_task(row).problem)
        spec, problem = read_spec(kind, loads(row["spec"]))
        solution = maker_of(kind).solve(problem)
        result = grade(row, tagged(row["answer"]))
    except TaskError as invalid:
        return Checked(name, fingerprint, str(invalid).removeprefix(f"row {name}: "))
    fresh = solved_row(kind, row["tier"], row["difficulty"], row["seed"], spec, problem, solution)
    differing = [column for column in ("optimum", "id", "prompt") if row[column] != fresh[column]]
    error = None
    if not result.success:
        error = f"its answer does not succeed: {result.detail}"
    elif differing:
        error = f"solving its spec again gives another {' and '.join(differing)}"
    elif subset in SUBSETS and share_of(fingerprint) != SPLITS[split].share:
        error = f"it is a leak: its canonical form belongs to {share_of(fingerprint)}"
    return Checked(name, fingerprint, error)


def _not_from_their_seeds(
    subset: str, plan: SubsetRecipe, split: str, rows: Sequence[Row]
) -> Iterator[Row]:
    if subset not in SUBSETS:
        return
    tiers = {
        tier: strata_of(subset, tier, levels_of(plan, tier)) for tier in SUBSETS[subset].samplers
    }
    groups: dict[tuple[str, Stratum], list[Row]] = defaultdict(list)
    for row in rows:
        strata = None if row["seed"] is None else tiers.get(row["tier"])
        if strata and (stratum := stratum_of(strata, row["kind"], row["difficulty"], row["seed"])):
            groups[row["tier"], stratum].append(row)
        else:
            yield row
    for (tier, stratum), group in groups.items():
        seeds = np.array([row["seed"] for row in group], np.uint64)
        samples = stratum.sampler.sample(stratum, tier, seeds, SPLITS[split].share)
        rebuilt = {row["seed"]: row for _, row in samples}
        yield from (row for row in group if rebuilt.get(row["seed"]) != row)
