"""Tasks' seeds, from a keyed hash, so that any range of them can be made without the rest."""

from collections.abc import Sequence
from hashlib import sha256, shake_256

import numpy as np

from gridplan_builder._sampling.strata import Seeds, Stratum
from gridplan_builder._tasks.splits import share_of

VARIANTS = 64
_PAGE = 1024
_FREE_BITS = np.uint64(2**53 - VARIANTS)


def public_key(seed: int) -> bytes:
    return sha256(f"gridplan seed {seed}".encode()).digest()


def stream_key(key: bytes, *names: object) -> bytes:
    return sha256(key + "/".join(map(str, names)).encode()).digest()


def variant_of(strata: Sequence[Stratum], index: int) -> int:
    """A stratum's place among those of its tier with the same kind and difficulty."""
    mine = strata[index].kind, strata[index].difficulty
    return sum((each.kind, each.difficulty) == mine for each in strata[:index])


def stratum_of(strata: Sequence[Stratum], kind: str, difficulty: int, seed: int) -> Stratum | None:
    alike = [each for each in strata if (each.kind, each.difficulty) == (kind, difficulty)]
    return alike[seed % VARIANTS] if seed % VARIANTS < len(alike) else None


def seed_range(key: bytes, variant: int, start: int, stop: int) -> Seeds:
    """Seeds `start` to `stop` of a stream. No seed reveals the key or another seed."""
    pages = range(start // _PAGE, -(-stop // _PAGE))
    stream = b"".join(shake_256(key + page.to_bytes(8)).digest(8 * _PAGE) for page in pages)
    words = np.frombuffer(stream, "<u8")[start % _PAGE :][: stop - start]
    return np.asarray(words & _FREE_BITS | np.uint64(variant))


def share_of_seed(seed: int) -> str:
    """The split that a seed draws tasks for.

    A sampler of expensive tasks checks this first, so that it solves none for another split.
    """
    return share_of((seed // VARIANTS).to_bytes(8))
