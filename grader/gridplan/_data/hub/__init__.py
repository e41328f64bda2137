"""Calls to the Hugging Face Hub. Its client is slow to import, so load this on use."""

from gridplan._data.hub.calls import TOKEN_REMEDY, is_lost, is_transient, retried, status_of, token
from gridplan._data.hub.download import COMMIT, pin

__all__ = [
    "COMMIT",
    "TOKEN_REMEDY",
    "is_lost",
    "is_transient",
    "pin",
    "retried",
    "status_of",
    "token",
]
