"""Replies in the forms that servers, SDKs and batch APIs return them."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from .finishes import Finish, finish_family
from .json_text import dumps
from .tokens import Tokens, read_usage

NOT_RECORDED = "(not recorded)"
"""Stands for thinking that was returned in a separate field, and whose text is not at hand."""

# The fields that lead from a response to its message. Of several choices, the first counts.
_CHOICES = ("choices", "candidates", "outputs")
_WRAPPERS = (*_CHOICES, "messages", "message", "output", "content", "parts")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_FINISH_FIELDS = ("finish_reason", "finishReason", "stop_reason", "done_reason")
_REPLY_FIELDS = {"content", "output", "message", "done_reason", "stop_reason", "promptFeedback"}
_TEXT_PARTS = (None, "text", "output_text")
_MODEL_ROLES = (None, "assistant", "model")
_OTHER_SPEAKERS = ("human", "user", "system", "developer", "tool", "function")
_MAX_DEPTH = 8
# How the view `tools` and TRL answer a call that they did not run.
_ERROR_RESULT = re.compile(r"""\{["']error["']:""")


@dataclass(slots=True)
class ModelTurn:
    text: str = ""
    reasoning: str = ""
    """Thinking that was returned in a separate field, and so was closed."""
    finish_reason: str = ""
    """In the server's words. A refusal that came in a field of its own gives `refusal`."""
    tool_calls: list[dict[str, str]] = field(default_factory=list)
    """Each has an `id`, a `name` and its `arguments` as text."""
    tokens: Tokens = field(default_factory=Tokens)

    @property
    def named_calls(self) -> list[dict[str, str]]:
        """Some gateways put an empty placeholder for a call on every reply."""
        return [call for call in self.tool_calls if call["name"]]

    @property
    def finish(self) -> Finish:
        family = finish_family(self.finish_reason)
        return "tool_call" if self.named_calls and family in ("stop", "unknown") else family

    @property
    def calls_tools(self) -> bool:
        """Whether it waits for results. The calls of a turn that was cut off are only a draft."""
        return self.finish == "tool_call" and bool(self.named_calls)

    @property
    def is_final(self) -> bool:
        """Whether the model ended the turn itself. If not, its text is only a draft."""
        return self.finish in ("stop", "unknown")

    def message(self) -> dict[str, Any]:
        """As a trace stores it."""
        extra = {"reasoning_content": self.reasoning, "tool_calls": self.named_calls}
        return {"role": "assistant", "content": self.text, **{k: v for k, v in extra.items() if v}}


def read_turn(reply: object) -> ModelTurn:
    """Of a chat, the last assistant message. What holds no text gives an empty one."""
    turn = ModelTurn()
    for _ in range(_MAX_DEPTH):
        if isinstance(reply, ModelTurn):
            return reply
        if reply is None or isinstance(reply, str):
            turn.text = reply or turn.text
            break
        if isinstance(reply, list | tuple):
            reply = _within_list(reply, turn)
        else:
            reply = _within_object(reply, turn) if _is_model_message(reply) else None
    return turn


def read_turns(chat: object) -> list[ModelTurn]:
    """The model's messages in a chat, or a list of texts or responses. Anything else is one."""
    chat = _get(chat, "messages") or chat
    if isinstance(chat, list | tuple) and (not chat or any(map(_is_whole_turn, chat))):
        return _submitted_turns(chat) or [read_turn(it) for it in chat if _is_model_message(it)]
    return [read_turn(chat)]


def submitted_turn(answer: object) -> ModelTurn:
    """The turn that a call of `TRLEnvironment.submit` stands for. Its thinking is closed."""
    # A model may send an object, whatever type the tool asks for.
    text = answer if isinstance(answer, str) else dumps(answer)
    return ModelTurn(f"<answer>{text}</answer>", NOT_RECORDED)


def _submitted_turns(chat: list[Any] | tuple[Any, ...]) -> list[ModelTurn]:
    """The turns that `TRLEnvironment` played in this chat. Any other chat has none."""
    turns: list[ModelTurn] = []
    if not any(_get(message, "role") == "tool" for message in chat):
        return turns
    unanswered: list[dict[str, str]] = []
    for message in chat:
        if _get(message, "role") != "tool":
            unanswered = list(read_turn(message).tool_calls)
        elif unanswered:
            # TRL answers calls in order. A call that does not fit the tool plays no turn.
            call = unanswered.pop(0)
            failed = _ERROR_RESULT.match(read_turn(_get(message, "content")).text)
            with suppress(TypeError, ValueError, RecursionError):
                if call["name"] == "submit" and not failed:
                    turns.append(submitted_turn(**json.loads(call["arguments"])))
    return [*turns, ModelTurn(tool_calls=unanswered)] if turns and unanswered else turns


def _within_object(holder: object, turn: ModelTurn) -> object:
    """Notes on `turn` what the holder says about it, and gives the field that leads to its text."""
    turn.reasoning = turn.reasoning or _first_text(_get(holder, name) for name in _REASONING_FIELDS)
    turn.finish_reason = turn.finish_reason or _finish_reason(holder)
    calls = _get(holder, "tool_calls") or [_get(holder, "function_call")]
    if isinstance(calls, list | tuple):
        turn.tool_calls += map(_tool_call, filter(None, calls))
    _note_refusal(holder, turn)
    for name in _WRAPPERS:
        if (inner := _get(holder, name)) is not None:
            is_choice = name in _CHOICES and isinstance(inner, list)
            return next(iter(inner), None) if is_choice else inner
    return _get(holder, "text") or _get(holder, "response")


def _within_list(items: list[Any] | tuple[Any, ...], turn: ModelTurn) -> object:
    """Of messages, the model's last. Of content parts, their text. Of texts, the first."""
    if items and isinstance(items[0], str | ModelTurn):
        return items[0]
    if submitted := _submitted_turns(items):
        # A single-turn task ends with its first submission.
        return submitted[0]
    for part in items:
        if _is_thought(part):
            turn.reasoning = turn.reasoning or NOT_RECORDED
        call = _get(part, "functionCall") or _get(part, "function_call")
        if _get(part, "role") is None and (call or _type(part) in ("tool_use", "function_call")):
            turn.tool_calls.append(_tool_call(call or part))
        if _type(part) == "refusal":
            _note_refusal(part, turn)
    messages = [each for each in items if _get(each, "role")] or list(filter(_has_message, items))
    if messages:
        return next(filter(_is_model_message, reversed(messages)), None)
    return "".join(map(_part_text, items))


def _finish_reason(holder: object) -> str:
    feedback = _get(holder, "promptFeedback") or _get(holder, "prompt_feedback")
    if blocked := _get(feedback, "blockReason") or _get(feedback, "block_reason"):
        return f"blocked: {blocked}"
    places = holder, _get(holder, "response_metadata")
    stated = [_get(place, name) for place in places if place is not None for name in _FINISH_FIELDS]
    stated.append(_get(_get(holder, "incomplete_details"), "reason"))
    if _get(holder, "status") in ("failed", "cancelled"):
        stated.append(_get(holder, "status"))
    return _first_text(stated)


def _note_refusal(holder: object, turn: ModelTurn) -> None:
    if words := _first_text([_get(holder, "refusal")]):
        turn.text, turn.finish_reason = words, "refusal"


def _tool_call(call: object) -> dict[str, str]:
    inner = _get(call, "function") or call
    # Inspect has the tool's name where OpenAI has the function.
    name, inner = (inner, call) if isinstance(inner, str) else (_get(inner, "name"), inner)
    arguments = _get(inner, "arguments") or _get(inner, "input") or _get(inner, "args") or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return {"id": str(_get(call, "id") or ""), "name": str(name or ""), "arguments": text}


def _get(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _first_text(values: Iterable[object]) -> str:
    return next((each for each in values if isinstance(each, str) and each), "")


def _type(item: object) -> str:
    return _first_text([_get(item, "type")]).lower()


def _is_model_message(item: object) -> bool:
    """LangChain and the Responses API tell the speaker by `type`."""
    sort = _type(item)
    other = sort.startswith(_OTHER_SPEAKERS) or sort.endswith(("_output", "_result"))
    return _get(item, "role") in _MODEL_ROLES and not other and not _is_thought(item)


def _has_message(item: object) -> bool:
    holds = any(_get(item, name) is not None for name in (*_CHOICES, "message", "content"))
    return holds and not _is_thought(item) and not _type(item).endswith("_result")


def _is_whole_turn(item: object) -> bool:
    return isinstance(item, str | ModelTurn) or bool(_get(item, "role")) or _has_message(item)


def _is_thought(part: object) -> bool:
    return _get(part, "thought") is True or _type(part) in ("thinking", "reasoning")


def _part_text(part: object) -> str:
    shown = _get(part, "type") in _TEXT_PARTS and not _is_thought(part)
    return _first_text([_get(part, "text")]) if shown else ""


class ServerError(Exception):
    """The server gave no reply. The message quotes the server."""

    def __init__(self, message: str, status: int | None = None, permanent: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.permanent = permanent
        """Whether the same request would fail again."""
        self.retry_after: float | None = None
        """Seconds to wait before a retry, in place of the usual backoff."""


def server_error(error: object, status: int | None = None) -> ServerError:
    """From the `error` of a body, whose code may be an HTTP status."""
    fields = error if isinstance(error, Mapping) else {"message": error}
    if isinstance(inner := fields.get("error"), Mapping):
        fields = inner
    code, words = fields.get("code"), fields.get("message") or fields.get("error")
    if status is None and type(code) is int and 400 <= code < 600:
        status = code
    text = words if isinstance(words, str) else json.dumps(error, ensure_ascii=False)
    return ServerError(f"{text} ({code})" if code and isinstance(code, str) else text, status)


def check_finish(turn: ModelTurn) -> ModelTurn:
    """Raises `ServerError` if the finish reason names an error, so that the call is retried."""
    if turn.finish == "error":
        raise ServerError(f"the server ended the reply with {turn.finish_reason}")
    return turn


def read_completion(body: object) -> list[ModelTurn]:
    """A turn for each choice. Raises `ServerError` if the body holds an error, or no reply."""
    if not isinstance(body, Mapping):
        raise ServerError("the server's answer is not a chat completion", permanent=True)
    if body.get("error") or body.get("object") == "error":
        status = body.get("status")
        raise server_error(body.get("error") or body, status if type(status) is int else None)
    choices = body.get("choices") or body.get("candidates")
    is_list = isinstance(choices, list) and all(isinstance(each, Mapping) for each in choices)
    if not (choices and is_list):
        if not body.keys() & _REPLY_FIELDS or isinstance(body.get("message"), str):
            raise ServerError(f"the server's answer holds no reply: {json.dumps(body)[:200]}")
        choices = [body]
    for choice in choices:
        if choice.get("error"):
            raise server_error(choice["error"])
    turns = list(map(read_turn, choices))
    # Several choices share one usage, which then says nothing of any of them.
    if len(turns) == 1:
        turns[0].tokens = read_usage(body.get("usage") or body.get("usageMetadata") or body)
    return turns
