"""Worked solutions: a reply that takes a solver's steps before it answers."""

from collections.abc import Iterable
from itertools import islice

from gridplan import TaskError
from gridplan._data.views import TEXT, Message
from gridplan._driver.episodes import replay_episode
from gridplan._grading.games import submissions_in
from gridplan._grading.grading import Row, has_turns, read_task, tagged
from gridplan._grading.json_text import whole
from .maker import ReasoningTrace, maker_of

MAX_STEP_CHARACTERS = 6000
MAX_LISTED_CHARACTERS = 1500
LEFT_OUT = "The remaining steps are left out."
_NO_DERIVATION = ReasoningTrace(
    "A solver found the answer below, by a search that is not shown here.",
    [],
    "What was checked: replayed under the rules, it breaks none.",
)


def solved_chat(row: Row, *, reasoning: bool, view: str = TEXT) -> list[Message]:
    """The whole chat for a row in `view`. A message with pictures has them under `images`.

    Raises `TaskError` unless the chat solves the task.
    """
    submissions = submissions_in(row["answer"]) if has_turns(row["kind"]) else [row["answer"]]
    replies = list(map(tagged, submissions))
    if reasoning:
        for turn, trace in enumerate(islice(_reasoning_traces(row), len(replies))):
            replies[turn] = f"{trace}\n{replies[turn]}"
    episode = replay_episode(row, replies, view)
    if not (result := episode.grade()).success:
        raise TaskError(f"row {row['id']}: its own answer fails, as {result.detail}")
    return episode.transcript


def _reasoning_traces(row: Row) -> Iterable[str]:
    """One for each turn."""
    maker, task = maker_of(row["kind"]), read_task(row)
    if has_turns(row["kind"]):
        return maker.turns.remarks(task.problem) if maker.turns and maker.turns.remarks else ()
    return [_text(maker.reasoning_trace(task) if maker.reasoning_trace else _NO_DERIVATION)]


def _text(trace: ReasoningTrace) -> str:
    lines, room = [trace.opening], MAX_STEP_CHARACTERS
    for step in trace.steps:
        room -= len(step) + 1
        if room < 0:
            lines.append(LEFT_OUT)
            break
        lines.append(step)
    return "\n".join([*lines, trace.closing])


def listed(items: Iterable[str], separator: str = ", ") -> str:
    """Joins the items. A long list is cut short with "and so on"."""
    kept, room = [], MAX_LISTED_CHARACTERS
    for item in items:
        room -= len(item) + len(separator)
        if room < 0:
            kept.append("and so on")
            break
        kept.append(item)
    return separator.join(kept)


def figure(number: float) -> str:
    """To two decimals."""
    return str(whole(round(float(number), 2)))


def cell_name(cell: Iterable[int]) -> str:
    return f"({','.join(map(str, cell))})"
