"""Quieting the garbage collector during work that keeps most of what it makes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def fewer_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    # A threshold of 0 is a user's way to turn collection off.
    if not 0 < usual[0] < OBJECTS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
