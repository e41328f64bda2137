"""Finding the submission in a model's reply."""

from collections.abc import Mapping
from typing import NamedTuple


class Reply(NamedTuple):
    submission: str
    tagged: bool
    text: str
    """The whole reply without its thinking."""


def read_reply(reply: object) -> Reply:
    return Reply(*reply_parts(reply))


def reply_parts(reply: object) -> tuple[str, bool, str]:
    """Drops the thinking and takes the last tagged answer, in time linear in the length."""
    text = reply if isinstance(reply, str) else _text_of(reply)
    if "think>" in text:
        _, closed, after = text.rpartition("</think>")
        text = (after.lstrip() if closed else after).partition("<think>")[0]
    _, opened, inside = text.rpartition("</answer>")[0].rpartition("<answer>")
    return (inside.strip(), True, text) if opened else (text, False, text)


def _text_of(reply: object) -> str:
    """The last assistant message of a chat, which is the form that trainers hand over."""
    for message in reversed(reply if isinstance(reply, list | tuple) else [reply]):
        if isinstance(message, Mapping) and message.get("role", "assistant") == "assistant":
            content = message.get("content")
            parts = content if isinstance(content, list) else [{"text": content}]
            texts = (part.get("text") for part in parts if isinstance(part, Mapping))
            return "".join(text for text in texts if isinstance(text, str))
    return ""
