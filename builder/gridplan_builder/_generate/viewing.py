"""A recipe's rows in a view."""

from collections.abc import Iterator
from itertools import chain, islice

from gridplan._data.views import TEXT
from gridplan_builder._tasks.views import stored_rows
from .tables import RowRefs, Table, grouped_refs, grouped_rows, rows_of
from .workers import Workers

ROWS_A_JOB = 32


def viewed_groups(refs: RowRefs, view: str, skip: bool, workers: Workers) -> Iterator[Table]:
    """A table for each row group. `skip` leaves out the tasks that have no such view."""
    if view == TEXT:
        return grouped_refs(refs)
    rows = rows_of(refs)
    jobs = ((lot, view, skip) for lot in iter(lambda: list(islice(rows, ROWS_A_JOB)), []))
    return grouped_rows(chain.from_iterable(workers.map(stored_rows, jobs)))
