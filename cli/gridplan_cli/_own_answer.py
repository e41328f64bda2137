"""Pictures and worked solutions trust a row's own answer, which someone may have edited."""

from collections.abc import Iterator
from contextlib import contextmanager

from gridplan import TaskError
from gridplan._grading.grading import Row, own_answer_error
from gridplan_schema._validation import brief


def check_own_answer(row: Row) -> None:
    if failure := own_answer_error(row):
        raise TaskError(
            f"row {brief(row['id'])}: its own answer fails, as {failure}; "
            "run `gridplan verify` on its dataset"
        )


@contextmanager
def blaming_own_answer(row: Row) -> Iterator[None]:
    """Checks only after an error, since a check of each of many rows would double the work."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError):
        check_own_answer(row)
        raise
