"""Which split a task belongs to, for ever."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from gridplan_builder._makers import maker_of

_SHARES = ("train",) * 8 + ("dev", "test")


def fingerprints(kind: str, forms: Iterable[bytes]) -> list[bytes]:
    """The hashes of canonical forms. Versions of a kind share them, so a new one cannot leak."""
    family = kind.rpartition("-v")[0].encode() + b"\n"
    return [sha256(family + form).digest()[:16] for form in forms]


def fingerprint_of(kind: str, problem: Any) -> bytes:
    return fingerprints(kind, [maker_of(kind).canonical(problem).encode()])[0]


def share_of(mark: bytes) -> str:
    """`train` for eight fingerprints in ten, `dev` for one and `test` for one."""
    return _SHARES[int.from_bytes(mark[:8]) % 10]


def share_for(split: str) -> str:
    """The share that a split draws on."""
    return "dev" if split == "core" else split
