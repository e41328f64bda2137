"""Which split a task belongs to, for ever."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from gridplan._data.splits import SPLITS
from gridplan_builder._tasks.maker import maker_of

_SHARES = [name for name, split in SPLITS.items() for _ in range(split.tenths)]


def fingerprints(kind: str, forms: Iterable[bytes]) -> list[bytes]:
    """The hashes of canonical forms. Versions of a kind share them, so a new one cannot leak."""
    family = kind.rpartition("-v")[0].encode() + b"\n"
    return [sha256(family + form).digest()[:16] for form in forms]


def fingerprint_of(kind: str, problem: Any) -> bytes:
    return fingerprints(kind, [maker_of(kind).canonical(problem).encode()])[0]


def share_of(mark: bytes) -> str:
    """`train` for eight fingerprints in ten, `dev` for one and `test` for one."""
    return _SHARES[int.from_bytes(mark[:8]) % 10]
