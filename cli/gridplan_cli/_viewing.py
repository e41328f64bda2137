"""The tasks that a command takes from a dataset, in the view that it was asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from gridplan import GridplanError
from gridplan._data import TEXT, Selection, Source
from gridplan._grading import Row
from gridplan_builder._tasks import Gaps, present, view_fault
from gridplan_cli._terminal import say


def chosen_view(asked: str | None, source: Source) -> str:
    """A dataset that was built in a view keeps it."""
    if asked and source.view not in (TEXT, asked):
        raise GridplanError(
            f"{source.label} is built in the view {source.view}; leave out --view, "
            "or name a dataset in text"
        )
    return asked or source.view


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

    @cached_property
    def count(self) -> int:
        """Says what has no such view, before any work is done."""
        wanted = min(self.limit or self.selection.size, self.selection.size)
        if self.is_stored:
            return wanted
        gaps, seen, count = Gaps(self.view), 0, 0
        for row in self.selection.rows():
            seen += 1
            if fault := view_fault(row, self.view):
                gaps.add(self.selection.subset, row["tier"], row["difficulty"], fault)
            else:
                count += 1
            if (count if self.skip else seen) == wanted:
                break
        if gaps and not (self.skip and count):
            raise gaps.refusal(can_skip=count > 0)
        if gaps:
            say(f"Leaving out {seen - count:,} of the tasks. {gaps}")
        return count

    def has(self, row: Row) -> bool:
        return self.is_stored or not view_fault(row, self.view)

    def rows(self) -> Iterator[dict[str, Any]]:
        """As they are stored. Drawing one takes a while, so it waits for `shown`."""
        rows = self.selection.rows()
        return islice(filter(self.has, rows) if self.skip else rows, self.count)

    def shown(self, row: Row) -> dict[str, Any]:
        return dict(row) if self.is_stored else present(row, self.view)
