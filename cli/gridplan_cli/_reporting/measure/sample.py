"""A bounded sample of a stream, spread evenly over strata."""

import hashlib
from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


def fingerprint(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()


class BoundedSample(Generic[T]):
    """Keeps the items whose names hash lowest, so the order of arrival does not matter."""

    def __init__(self, max_items: int, max_characters: int) -> None:
        self._max_items, self._max_characters = max_items, max_characters
        self._held: dict[bytes, tuple[Hashable, int, T]] = {}
        self._characters = 0

    def add(self, name: str, item: T, characters: int, stratum: Hashable = None) -> None:
        """Items of one name count once."""
        if (key := fingerprint(name)) not in self._held:
            self._held[key] = stratum, characters, item
            self._characters += characters
        if len(self._held) > 2 * self._max_items or self._characters > 2 * self._max_characters:
            self._prune()

    def items(self) -> list[T]:
        """One of each stratum, then a second of each, and so on."""
        self._prune()
        return [item for _, _, item in self._held.values()]

    def _prune(self) -> None:
        held, ranks, turns = self._held, Counter[Hashable](), []
        for key in sorted(held):
            ranks[held[key][0]] += 1
            turns.append((ranks[held[key][0]], key))
        self._held, self._characters = {}, 0
        for _, key in sorted(turns):
            fits = self._characters + held[key][1] <= self._max_characters
            if fits and len(self._held) < self._max_items:
                self._held[key] = held[key]
                self._characters += held[key][1]
