"""The tasks that a command takes from a dataset, in the view that it was asked for."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from gridplan._data.dataset import Source
from gridplan._data.selection import DEFAULT_SUBSET, Selection, chosen_subsets
from gridplan._data.slices import read_slice
from gridplan._grading.grading import Row
from gridplan_builder._tasks.views import Gaps, present, view_gap
from gridplan_cli._terminal import say


@dataclass(frozen=True)
class Viewed:
    selection: Selection
    view: str
    limit: int | None
    skip: bool
    """Whether to leave out the tasks that have no such view, in place of refusing them."""

    @property
    def is_stored(self) -> bool:
        return self.view == self.selection.source.view

    @property
    def count(self) -> int:
        return self.counts[0]

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The numbers of tasks taken and left out. Tasks that lack the view are reported here."""
        wanted = min(self.limit or self.selection.size, self.selection.size)
        if self.is_stored:
            return wanted, 0
        gaps = Gaps(self.view)
        seen = count = 0
        for row in self.selection.rows():
            seen += 1
            if cause := view_gap(row, self.view):
                gaps.add(self.selection.subset, row["tier"], row["difficulty"], cause)
            else:
                count += 1
            if (count if self.skip else seen) == wanted:
                break
        if gaps and not (self.skip and count):
            raise gaps.refusal(can_skip=count > 0)
        if gaps:
            say(f"Leaving out {seen - count:,} of the tasks. {gaps}")
        return count, seen - count

    def has(self, row: Row) -> bool:
        return self.is_stored or not view_gap(row, self.view)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows as they are stored. Rendering is slow, so it is left to `shown`."""
        rows = self.selection.rows()
        return islice(filter(self.has, rows) if self.skip else rows, self.count)

    def shown(self, row: Row) -> dict[str, Any]:
        return dict(row) if self.is_stored else present(row, self.view)


def chosen_tasks(
    args: argparse.Namespace, source: Source, reward: str = "success", thinking: bool = False
) -> list[Viewed]:
    """What the options of `add_selection` and `add_view` ask for, by subset."""
    part = read_slice(args.tier, args.difficulty)
    like = Selection(source, "", args.split, None, 42, reward, part, thinking)
    parts = [
        Viewed(selection, args.view or source.view, args.n, args.skip_unviewable)
        for selection in chosen_subsets(args.subset or [DEFAULT_SUBSET], like)
    ]
    if not args.skip_unviewable:
        return parts
    lacking = [it for it in parts if not any(map(it.has, it.selection.rows()))]
    if lacking == parts:
        return parts  # Counting them gives the reasons.
    for each in lacking:
        say(f"Leaving out {each.selection.subset}, which has no {each.view} view.")
    return [each for each in parts if each not in lacking]
