"""The model's own text, out of a chat, a message or an SDK's response."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# The fields that lead from a response to its message. Of several choices, the first counts.
_WRAPPERS = ("choices", "candidates", "outputs", "message", "output", "content", "parts")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_TEXT_PARTS = (None, "text", "output_text")
_MODEL_ROLES = (None, "assistant", "model")
_MAX_DEPTH = 8


NOT_RECORDED = "(not recorded)"
"""Stands for thinking that came apart from the text."""


class Said(NamedTuple):
    text: str
    reasoned: bool = False
    """Whether the thinking came apart from the text, and so was closed."""


def said_in(reply: object) -> Said:
    """Of a chat, the last assistant message. What holds no text gives an empty one."""
    reasoned = False
    for _ in range(_MAX_DEPTH):
        if isinstance(reply, str):
            return Said(reply, reasoned)
        if isinstance(reply, list | tuple):
            reasoned |= any(map(_is_thought, reply))
            if not (messages := [each for each in reply if _get(each, "role")]):
                messages = [each for each in reply if _is_message(each)]
            if not messages:
                return Said("".join(map(_text_of_part, reply)), reasoned)
            reply = next(filter(_is_the_model_s, reversed(messages)), None)
        elif _is_the_model_s(reply) and not _is_thought(reply):
            reasoned |= any(_is_text(_get(reply, name)) for name in _REASONING_FIELDS)
            name = next((each for each in _WRAPPERS if _get(reply, each) is not None), None)
            reply = _get(reply, name) if name else _get(reply, "text") or _get(reply, "response")
            if name in _WRAPPERS[:3] and isinstance(reply, list):
                reply = next(iter(reply), None)
    return Said("", reasoned)


def model_turns(chat: object) -> list[object]:
    """The model's messages in a chat, or a list of texts. Anything else is one turn."""
    if isinstance(chat, list | tuple) and all(isinstance(each, str) for each in chat):
        return list(chat)
    if isinstance(chat, list | tuple) and any(_get(each, "role") for each in chat):
        return [each for each in chat if _is_the_model_s(each)]
    return [chat]


def _get(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _is_the_model_s(message: object) -> bool:
    return _get(message, "role") in _MODEL_ROLES and _get(message, "type") != "human"


def _is_message(item: object) -> bool:
    return _get(item, "content") is not None and not _is_thought(item)


def _is_thought(part: object) -> bool:
    return _get(part, "thought") is True or _get(part, "type") in ("thinking", "reasoning")


def _text_of_part(part: object) -> str:
    text = _get(part, "text")
    shown = _get(part, "type") in _TEXT_PARTS and not _is_thought(part)
    return text if shown and isinstance(text, str) else ""
