"""Which split a task belongs to, for ever."""

from functools import cache
from hashlib import sha256
from typing import Any

from gridplan_builder._makers import maker_of

_SHARES = ("train",) * 8 + ("dev", "test")


def fingerprint(kind: str, canonical: bytes) -> bytes:
    """The hash of a canonical form. Versions of a kind share it, so a new one cannot leak."""
    return sha256(_family(kind) + canonical).digest()[:16]


@cache
def _family(kind: str) -> bytes:
    return kind.rpartition("-v")[0].encode() + b"\n"


def fingerprint_of(kind: str, problem: Any) -> bytes:
    return fingerprint(kind, maker_of(kind).canonical(problem).encode())


def share_of(mark: bytes) -> str:
    """`train` for eight fingerprints in ten, `dev` for one and `test` for one."""
    return _SHARES[int.from_bytes(mark[:8]) % 10]


def share_for(split: str) -> str:
    """The share that a split draws on."""
    return "dev" if split == "core" else split
