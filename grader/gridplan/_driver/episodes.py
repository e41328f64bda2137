"""A task as a conversation that ends in a grade, and the loop that plays it with a model."""

import json
from collections.abc import Awaitable, Callable, Iterable
from importlib import import_module
from typing import Any

from gridplan._data.views import IMAGE, IMAGES, TEXT, Message, pictured
from gridplan._grading.grading import TOOLS, Row, grade_task, read_task, tools_of
from gridplan._grading.outcomes import Failure, early_end
from gridplan._grading.registry import rules_of
from gridplan._grading.reply import read_reply
from gridplan._grading.responses import NOT_RECORDED, ModelTurn, read_turn
from gridplan._grading.rules import Game, Grade, Task
from gridplan._grading.tools import ToolSession, sent_call

NO_ANSWER = "<answer></answer>"
"""Replaces a blank turn, which some servers refuse, and a cut-off turn, which is only a draft."""
MAX_TURNS_PAST_THE_LIMIT = 3
"""A model that still calls tools after so many warnings ends without an answer."""

Ask = Callable[[list[Message]], Awaitable[ModelTurn | Failure | None]]
"""Gets the model's next turn, or `None` if the harness has ended the rollout.

It is given the new messages: first the prompt, later the model's last turn and the replies to it.
"""


class Episode:
    """A pure function of its row and the replies. A single-turn task ends with its answer."""

    def __init__(
        self,
        row: Row,
        view: str | None = None,
        *,
        thinking: bool = False,
        task: Task[Any] | None = None,
    ) -> None:
        """`view` is the view that the row's prompt is in. By default it is read from the row.

        `task` is `read_task(row)`, for a caller who has it already.
        """
        self._task = task or read_task(row)
        problem = self._task.problem
        rules = rules_of(row["kind"])
        self.row = row
        self.done = False
        self._thinking = thinking
        self._game = rules.start(problem) if rules.start else None
        self._view = TOOLS if tools_of(row) else view or _observation_view(row, self._game)
        self.tools: list[dict[str, Any]] = []
        """Function definitions in OpenAI's form. Only the view `tools` has any."""
        self.tool_session: ToolSession | None = None
        self._turns_past_the_limit = 0
        if rules.tools and self._view == TOOLS:
            self.tools = rules.tools.definitions()
            self.tool_session = ToolSession(rules.tools, problem)
            self.row = {**row, TOOLS: json.dumps(self.tools)}
        self.transcript: list[Message] = [dict(each) for each in row.get("prompt") or ()]
        """The chat so far, as text. A message with pictures has them under `images`."""
        if row.get(IMAGES) and self.transcript:
            self.transcript[-1][IMAGES] = row[IMAGES]
        self._messages: list[Message] = []
        self._encoded = 0

    @property
    def messages(self) -> list[Message]:
        """The chat so far, with its pictures, as OpenAI's API takes it."""
        # Encoding a picture is slow, so it is done once, and only on request.
        for message in map(dict, self.transcript[self._encoded :]):
            images = message.pop(IMAGES, ())
            self._messages.append(pictured(message, images))
        self._encoded = len(self.transcript)
        return self._messages

    def step(self, reply: object) -> str | None:
        """The next observation's text, or `None` once the episode is over.

        `reply` is text, an assistant message or an SDK's response. After the end it is ignored.
        Tool calls get a message each, and their results are returned one to a line.
        """
        if self.done:
            return None
        turn = read_turn(reply)
        if self.tool_session and turn.calls_tools:
            return self._answer_calls(self.tool_session, turn)
        message = self._assistant_message(turn)
        self.transcript.append(message)
        if self._game is None:
            self.done = True
            return None
        observation = self._game.step(read_reply(message, self._thinking).submission)
        self.done = self._game.done
        if self.done:
            return None
        self.transcript.append(self._user_message(observation))
        return str(self.transcript[-1]["content"])

    def grade(self) -> Grade:
        if self._game:
            return self._game.grade()
        return grade_task(self.row, self._task, self.transcript, self._thinking)

    def _answer_calls(self, session: ToolSession, turn: ModelTurn) -> str | None:
        calls: list[Message] = []
        results: list[Message] = []
        for call in turn.named_calls:
            # Some servers send no ids, but want them back.
            call_id = call["id"] or f"call{len(session.calls):05}"
            calls.append(sent_call(call, call_id))
            result = session.call(call["name"], call["arguments"])
            results.append({"role": "tool", "tool_call_id": call_id, "content": result})
        message = {"role": "assistant", "content": turn.text, "tool_calls": calls}
        if turn.reasoning not in ("", NOT_RECORDED):
            message["reasoning_content"] = turn.reasoning
        self.transcript += [message, *results]
        self._turns_past_the_limit += len(session.calls) > session.max_calls
        self.done = self._turns_past_the_limit > MAX_TURNS_PAST_THE_LIMIT
        return None if self.done else "\n".join(each["content"] for each in results)

    def _assistant_message(self, turn: ModelTurn) -> Message:
        message = {"role": "assistant", "content": turn.text if turn.is_final else ""}
        if self._game and not has_reply(turn):
            message["content"] = NO_ANSWER
        if turn.reasoning and self._thinking:
            # A replay must know that the thinking was closed, though it is not in the text.
            message["reasoning_content"] = NOT_RECORDED
        return message

    def _user_message(self, observation: object) -> Message:
        if self._view == TEXT:
            return {"role": "user", "content": str(observation)}
        kind = self.row["kind"]
        return dict(_views().render_observation(kind, self._game, observation, self._view))


def start(row: Row, *, view: str | None = None, thinking: bool = False) -> Episode:
    """Begins a task of any kind. A bad row raises `TaskError`.

    The prompt and every observation are in `view`, by default the view that the row is in.
    `thinking` is as in `grade`.
    """
    try:
        row = _views().present(row, view) if view else row
    except ImportError:
        # An install for grading alone has no views. It uses the prompt as it is.
        if view != TEXT:
            raise
    return Episode(row, view, thinking=thinking)


async def play_episode(episode: Episode, ask: Ask) -> tuple[list[ModelTurn], Failure | None]:
    """Asks for turns until the end. Returns them, and the failure that ended the rollout early."""
    turns: list[ModelTurn] = []
    sent = 0
    while not episode.done:
        turn = await ask(list(map(_as_sent, episode.messages[sent:])))
        if not isinstance(turn, ModelTurn):
            return turns, turn
        turns.append(turn)
        if failure := early_end(episode.row, turns, episode.tool_session):
            return turns, failure
        sent = len(episode.messages)
        episode.step(turn)
    return turns, None


def replay_episode(
    row: Row, replies: Iterable[object], view: str = TEXT, *, thinking: bool = False
) -> Episode:
    episode = Episode(row, view, thinking=thinking)
    for reply in replies:
        episode.step(reply)
    return episode


def has_reply(turn: ModelTurn) -> bool:
    """If not, the model is shown `NO_ANSWER` in the turn's place."""
    return turn.is_final and bool(turn.text.strip())


def _as_sent(message: Message) -> Message:
    """A model thinks on across its calls, and some servers insist on that reasoning."""
    return message if "tool_calls" in message else without_reasoning(message)


def without_reasoning(message: Message) -> Message:
    """Some servers refuse a request that sends reasoning back."""
    return {name: value for name, value in message.items() if name != "reasoning_content"}


def _observation_view(row: Row, game: Game | None) -> str:
    """A row has no column for its view, so its other columns must show it."""
    if game is None or not row.get("prompt"):
        return TEXT
    if row.get(IMAGES):
        return IMAGE
    prompt = read_turn(row["prompt"][-1]["content"]).text
    if hasattr(game, "opening") and str(game.opening) in prompt:
        return TEXT
    return str(_views().view_of_prompt(row, prompt))


def _views() -> Any:
    """Only views other than text need the builder and its dependencies."""
    return import_module("gridplan_builder._tasks.views")
