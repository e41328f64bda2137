"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[str, int], None]]:
    """Yields a function that takes a step's name and the rows done since the last call."""
    from tqdm import tqdm

    with tqdm(total=total, unit=" rows", leave=False, delay=0.5, mininterval=0.5) as bar:

        def advance(name: str, rows: int) -> None:
            bar.set_description_str(name, refresh=False)
            bar.update(rows)

        yield advance
