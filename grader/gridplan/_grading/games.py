"""What the kinds of several turns share: a game in progress, and a script of its submissions."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from gridplan._errors import TaskError
from gridplan._grading.json_text import dumps, loads
from gridplan._grading.reply import Reply, read_reply
from gridplan._grading.responses import model_turns
from gridplan._grading.rules import Game, Grade, P, Rules, Task

OVERFLOW_STOP = "context_length"
"""The stop condition in the trace of a transcript that outgrew the context."""
UNFINISHED = "the episode stops before its end"

# No status or code is common to all servers, so their words must tell.
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|maximum model length|max_model_len|"
    r"(prompt|input) is too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)


def game_rules(parse: Callable[[Any], P], start: Callable[[P], Game]) -> Rules[P]:
    """Its judge takes a script, and plays one submission a turn."""

    def judge(task: Task[P], reply: Reply) -> Grade:
        return played(start(task.problem), submissions_in(reply.submission)).grade()

    def check(task: Task[P]) -> None:
        if task.answer and not task.answer.startswith("["):
            raise TaskError("answer is not a JSON list of submissions; make the task again")

    return Rules(parse, judge, check, start=start)


def played(game: Game, submissions: Iterable[str]) -> Game:
    for submission in submissions:
        if game.done:
            break
        game.step(submission)
    return game


def script_of(submissions: Iterable[str]) -> str:
    """A JSON list, in which no tag can be taken for one of a reply's own."""
    return dumps(list(submissions)).replace("<", "\\u003c")


def submissions_in(script: str) -> list[str]:
    """Any other text is the submission of a single turn."""
    try:
        found = loads(script)
    except ValueError:
        found = None
    is_script = isinstance(found, list) and all(isinstance(each, str) for each in found)
    return found if is_script else [script]


def transcript_script(chat: object, thinking: bool) -> str:
    return script_of(read_reply(turn, thinking).submission for turn in model_turns(chat))


def tells_of_overflow(status: int | None, complaint: str) -> bool:
    """Whether a server refuses a request for being longer than its model's context."""
    return status in (None, 400, 413, 422, 500) and bool(_OVERFLOW.search(complaint))


def overflowed(result: Grade) -> Grade:
    """The grade of a transcript that could not go on, as it had outgrown the model's context."""
    detail = "the transcript outgrew the model's context"
    return replace(result, verdict="overflow", detail=detail) if is_unfinished(result) else result


def is_unfinished(result: Grade) -> bool:
    return result.detail == UNFINISHED
