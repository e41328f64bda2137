"""Running the garbage collector less often during work that creates long-lived objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fewer_collections(objects_between: int = 100_000) -> Iterator[None]:
    usual = gc.get_threshold()
    # A threshold of 0 is a user's way to turn collection off.
    if not 0 < usual[0] < objects_between:
        yield
        return
    gc.set_threshold(objects_between)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
