"""A server's token counts, and detecting from them a prompt that it silently truncated."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

# A count below this is a placeholder or leaves out a cached prefix. No chat model is so small.
MIN_CONTEXT = 500
MAX_CHARACTERS_PER_TOKEN = 5
# Ollama cuts a prompt to its context, to one token less, or to half of it and two tokens more.
_CUT_SIZES = {2**power + more for power in range(11, 21) for more in (-1, 0, 2)}
# The tokenizers of chat models spend at least a token on each of these.
_PIECES = re.compile(r" ?[A-Za-z]+|\d{1,3}| ?[^\sA-Za-z\d]{1,8}\n*|\s+")


class Tokens(NamedTuple):
    """Each is `None` if the server did not say."""

    prompt: int | None = None
    completion: int | None = None
    reasoning: int | None = None
    """A part of `completion`."""


def read_usage(usage: object) -> Tokens:
    """From the usage of OpenAI, Anthropic, Gemini, Ollama or verifiers."""
    if not isinstance(usage, Mapping):
        return Tokens()
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details")
    fields: dict[str, Any] = {**usage, **(details if isinstance(details, Mapping) else {})}

    def count(*names: str) -> int | None:
        counts = map(fields.get, names)
        return next((each for each in counts if type(each) is int and 0 <= each < 2**40), None)

    prompt = count("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_eval_count")
    completion = count("completion_tokens", "output_tokens", "eval_count")
    reasoning = count("reasoning_tokens", "thoughtsTokenCount")
    total = count("total_tokens", "totalTokenCount")
    if prompt is not None:
        cached = count("cache_read_input_tokens") or 0
        cached += count("cache_creation_input_tokens") or 0
        # A gateway may report Anthropic's cache and yet have it in `prompt_tokens` already.
        is_separate = total is None or total >= prompt + cached + (completion or 0)
        prompt += (cached if is_separate else 0) + (count("cached_input_tokens") or 0)
    # Some servers leave reasoning out of the completion, but not out of the total.
    if prompt is not None and total is not None and total - prompt > (completion or -1):
        if completion and reasoning is None:
            reasoning = total - prompt - completion
        completion = total - prompt
    if completion is not None and reasoning is not None and reasoning > completion:
        completion += reasoning
    return Tokens(prompt, completion, reasoning)


def total_tokens(parts: Sequence[Tokens]) -> Tokens:
    known = (
        [count for count in column if count is not None] for column in zip(*parts, strict=True)
    )
    return Tokens(*(sum(counts) if counts else None for counts in known))


def was_cut(prompt: str, count: int) -> bool:
    """Whether a server that counted `count` tokens cannot have read the whole prompt."""
    if count < MIN_CONTEXT:
        return False
    suspect = count in _CUT_SIZES or count * MAX_CHARACTERS_PER_TOKEN < len(prompt)
    return suspect and count < len(_PIECES.findall(prompt))


def stopped_growing(first: int | None, previous: int | None, latest: int) -> bool:
    """Whether the prompt's token count stopped growing, though each turn makes it longer."""
    if first is None or previous is None:
        return False
    return MIN_CONTEXT <= latest <= previous and first < previous <= 3 * latest
