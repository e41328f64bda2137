"""Why a server ended a reply or refused a request. Servers share no codes, so we match words."""

import re
from functools import lru_cache
from typing import Literal

Finish = Literal["stop", "truncated", "refused", "tool_call", "error", "unknown"]
Rejection = Literal["load", "setup", "overflow", "refused", "truncated", "format_failure"]

# The first family that matches counts.
_FINISHES: dict[Finish, str] = {
    "refused": r"filter|refus|safety|prohibit|recit|block|spii|sensitive|guardrail|moderat|policy",
    "truncated": r"length|max.*tokens|token.?limit|context.?window|continuation|repetition|truncat",
    "tool_call": r"tool|function",
    "error": (
        r"error|abort|cancel|time.?out|insufficient|fail|malformed|overload|interrupt"
        r"|exhausted|unavailable|rate.?limit|busy"
    ),
    "stop": r"^(|stop.*|eo[st].*|end.*|completed?|finished)$",
}
_REJECTIONS: dict[Rejection, str] = {
    # llama.cpp says this to every running request when the cache that they share is full.
    "load": (
        r"context size has been exceeded|kv.?cache.{0,20}full|rate.?limit|per min|please wait"
        r"|try again later|temporar|timed out|unavailable"
    ),
    "setup": r"\baccount\b|API.key|enough memory|out of memory|failed to load",
    "overflow": (
        r"context[ _-]?(length|window|size|limit)|exceeds? the (available )?context|max.model.len"
        r"|maximum (allowed |model |prompt |input |sequence )+(length|tokens)"
        r"|(prompt|input|conversation|request)s?( is| was| are)? too (long|large)"
        r"|(prompt|input) (token count|tokens?|length).{0,60}(exceed|longer|too long|limit)"
        r"|(prompt|input).{0,30}exceeds? (the )?max|range of input length"
        r"|(prompt|input|messages?)\b.{0,40}\d tokens.{0,40}(at most|exceed|max|limit|than)"
        r"|input token count is|token length exceed|too long and exceed|at least 1, got -"
        r"|model token limit|too many (input |prompt )?tokens|reduce the length"
        r"|`?inputs`?.{0,20}(max_new_tokens|must have less than)"
        r"|at most \d+ image|too many images|(maximum|number) of.{0,20}images"
    ),
    "refused": (
        r"content[ _-]?(filter|policy|management|moderation|exists risk)|model refused"
        r"|\bflagged\b|high risk|safety system"
        r"|(inappropriate|unsafe|sensitive|prohibited)[ _]content"
        r"|data_?inspection_?failed|(blocked|reply with).{0,40}(safety|refusal|recit|blocklist)"
    ),
    "truncated": r"could not finish the message|output limit was reached",
    "format_failure": r"model called a tool|tool_use_failed",
}
# The model answers for an error only with these statuses.
# `None` is an error inside a stream or a batch's file.
_STATUSES: dict[Rejection, tuple[int | None, ...]] = {
    "overflow": (None, 400, 413, 422),
    "refused": (None, 400, 403, 422, 451),
    "truncated": (None, 400),
    "format_failure": (None, 400),
}
TOO_LARGE = 413
MAX_READ_CHARACTERS = 2000


@lru_cache(maxsize=256)
def finish_family(reason: str) -> Finish:
    found = (name for name, words in _FINISHES.items() if re.search(words, reason, re.IGNORECASE))
    return next(found, "unknown")


def rejection_family(status: int | None, message: str) -> Rejection | None:
    """`None` for an error that says nothing about the model or the server's load."""
    for name, words in _REJECTIONS.items():
        fits = name not in _STATUSES or status in _STATUSES[name]
        if fits and re.search(words, message[:MAX_READ_CHARACTERS], re.IGNORECASE):
            return name
    return "overflow" if status == TOO_LARGE else None
