"""Grading a reply against a row of any kind."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from gridplan._errors import GridplanError, TaskError
from gridplan_schema._validation import brief, first_error, unknown
from .games import transcript_script
from .json_text import loads
from .registry import KINDS, rules_of
from .reply import read_reply
from .responses import ModelTurn
from .rules import Grade, Task
from .tools import Call, Tools, ToolSession

Row = Mapping[str, Any]

REWARDS = ("success", "quality", "rubric")
GRADED_COLUMNS = ("kind", "spec", "optimum", "answer")
TOOLS = "tools"
"""The view, and the column that it adds: the tools' definitions as JSON text."""


def grade(row: Row, reply: object, *, thinking: bool = False) -> Grade:
    """Replays `reply` (text, chat messages, an SDK's response or `None`) against the task in `row`.

    With `thinking`, the chat template opened the thinking, so a reply that never closes it has no
    answer. A bad reply never raises. A bad row raises `TaskError`.
    """
    return grade_task(row, read_task(row), reply, thinking)


def grade_task(row: Row, task: Task[Any], reply: object, thinking: bool) -> Grade:
    try:
        rules = rules_of(row["kind"])
        if rules.start and not isinstance(reply, str):
            reply, thinking = transcript_script(reply, thinking), False
        return rules.judge(task, read_reply(reply, thinking))
    except TaskError as error:
        raise _with_row_id(row, error) from None


def score(row: Row, reply: object, reward: str = "success", *, thinking: bool = False) -> float:
    """The reward for `reply`, from 0 to 1: `success`, `quality` or `rubric`."""
    checked_reward(reward)
    return reward_of(grade(row, reply, thinking=thinking), reward)


def checked_reward(reward: str) -> str:
    if reward not in REWARDS:
        raise GridplanError(unknown("reward", reward, REWARDS))
    return reward


def reward_of(result: Grade, reward: str) -> float:
    """One of `REWARDS`. A kind without a rubric gives its quality in its place."""
    if reward == "success":
        return float(result.success)
    return result.metrics.get("rubric", result.quality) if reward == "rubric" else result.quality


def has_turns(kind: object) -> bool:
    """Whether tasks of this kind take several turns."""
    return isinstance(kind, str) and kind in KINDS and rules_of(kind).start is not None


def tools_of(row: Row) -> Tools | None:
    """Those that the row's prompt relies on. A trace names its view in place of the column."""
    return rules_of(row["kind"]).tools if row.get(TOOLS) or row.get("view") == TOOLS else None


def replay_calls(row: Row, turns: Iterable[ModelTurn]) -> list[Call] | None:
    """The calls that the turns made, with their results. `None` if the row offers no tools."""
    if not (tools := tools_of(row)):
        return None
    session = ToolSession(tools, read_task(row).problem)
    for call in (call for turn in turns if turn.calls_tools for call in turn.named_calls):
        session.call(call["name"], call["arguments"])
    return session.calls


def refuse_turns(row: Row, who: str, remedy: str) -> None:
    if has_turns(kind := row.get("kind")):
        raise TaskError(f"{who} plays one turn, and {kind} takes several; {remedy}")
    if tools_of(row):
        raise TaskError(f"{who} answers no tool calls, and the view {TOOLS} needs them; {remedy}")


def read_task(row: Row) -> Task[Any]:
    """The row's problem and optimum, checked against its kind."""
    if not hasattr(row, "get"):
        raise TaskError(f"the row is {brief(row)}; it must be a mapping of a task's columns")
    try:
        kind = _text("kind", row.get("kind"))
        spec = _text("spec", row.get("spec"))
        optimum = _text("optimum", row.get("optimum"))
        # The reference answer is optional here. The kinds that need it check for it.
        return _task(kind, spec, optimum, _text("answer", row.get("answer", "")))
    except TaskError as error:
        raise _with_row_id(row, error) from None


def _text(column: str, value: object) -> str:
    if isinstance(value, str):
        return value
    found = "missing" if value is None else brief(value)
    raise TaskError(f"{column} is {found}; it must be text, as the dataset holds it")


# Trainers grade several replies to one task in a row.
@lru_cache(maxsize=32)
def _task(kind: str, spec: str, optimum: str, answer: str) -> Task[Any]:
    rules = rules_of(kind)
    problem = rules.parse(_column(kind, "spec", spec))
    task = Task(problem, _column(kind, "optimum", optimum), answer, spec)
    if rules.check:
        rules.check(task)
    return task


def _column(kind: str, name: str, text: str) -> Any:
    try:
        value = loads(text)
    except ValueError as error:
        raise TaskError(f"{name} is not JSON: {error}") from None
    if message := first_error(f"{kind}.{name}", value, name):
        raise TaskError(message)
    return value


def _with_row_id(row: Row, error: TaskError) -> TaskError:
    name = row.get("id")
    return TaskError(f"row {'without an id' if name is None else brief(name)}: {error}")


def tagged(submission: str) -> str:
    return f"<answer>{submission}</answer>"


def own_answer_error(row: Row) -> str | None:
    """Why a row's `answer` is wrong. In a game of chance it may lose, by the row's `optimum`."""
    result = grade(row, tagged(row["answer"]))
    if not rules_of(row["kind"]).by_chance:
        return None if result.success else result.detail
    finished = result.verdict in ("solved", "suboptimal")
    return None if finished and result.metrics["margin"] == loads(row["optimum"]) else result.detail
