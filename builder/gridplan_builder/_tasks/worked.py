"""Worked solutions: a reply that takes a solver's steps before it answers."""

from collections.abc import Iterable, Sequence
from typing import Any

from gridplan import TaskError
from gridplan._data.views import IMAGES, TEXT
from gridplan._grading.games import submissions_in
from gridplan._grading.grading import Row, grade, read_task, tagged
from gridplan._grading.json_text import whole
from gridplan_builder._tasks.maker import Working, maker_of
from gridplan_builder._tasks.views import ViewedEpisode

MAX_STEP_CHARACTERS = 6000
MAX_LISTED_CHARACTERS = 1500
LEFT_OUT = "The remaining steps are left out."


def solved_chat(row: Row, *, reasoning: bool, view: str = TEXT) -> list[dict[str, Any]]:
    """The prompt of a row in `view`, and all that follows it. A message with pictures has them
    under `images`. Raises `TaskError` unless the chat solves the task."""
    maker, episode = maker_of(row["kind"]), ViewedEpisode(row, view)
    chat = [*episode.messages[:-1], _with(episode.messages[-1], row.get(IMAGES))]
    if maker.turns:
        submissions = submissions_in(row["answer"])
        remarks = list(maker.turns.remarks(read_task(row).problem)) if reasoning else []
    else:
        submissions, work = [row["answer"]], maker.working
        remarks = [_text(work(read_task(row)) if work else _checked(row))] if reasoning else []
    for turn, submission in enumerate(submissions):
        reply = "\n".join([*remarks[turn : turn + 1], tagged(submission)])
        chat.append({"role": "assistant", "content": reply})
        if not (seen := episode.observe(reply)):
            break
        chat.append(_with({"role": "user", "content": seen.text}, seen.images))
    if not (result := episode.grade()).success:
        raise TaskError(f"row {row['id']}: its own answer fails, as {result.detail}")
    return chat


def _with(message: dict[str, Any], images: Sequence[Any] | None) -> dict[str, Any]:
    return message | {IMAGES: images} if images else message


def _checked(row: Row) -> Working:
    """For a kind whose search has no short account. It does not say that the plan is the best."""
    found = grade(row, tagged(row["answer"])).detail.removesuffix(", the optimum")
    return Working(
        "A solver found the answer below, by a search that is not shown here.",
        [],
        f"What was checked: replayed under the rules, it breaks none, and {found}.",
    )


def _text(working: Working) -> str:
    lines, room = [working.opening], MAX_STEP_CHARACTERS
    for step in working.steps:
        if (room := room - len(step) - 1) < 0:
            lines.append(LEFT_OUT)
            break
        lines.append(step)
    return "\n".join([*lines, working.closing])


def listed(items: Iterable[str], separator: str = ", ") -> str:
    """A long list breaks off, and says so."""
    kept, room = [], MAX_LISTED_CHARACTERS
    for item in items:
        if (room := room - len(item) - len(separator)) < 0:
            kept.append("and so on")
            break
        kept.append(item)
    return separator.join(kept)


def figure(number: float) -> str:
    """To two decimals."""
    return str(whole(round(float(number), 2)))


def cell_name(cell: Iterable[int]) -> str:
    return f"({','.join(map(str, cell))})"
