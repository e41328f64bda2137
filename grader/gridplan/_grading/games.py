"""What multi-turn kinds share. A script is the JSON list of an episode's submissions."""

from collections.abc import Callable, Iterable
from typing import Any

from gridplan._errors import TaskError
from .json_text import dumps, loads
from .reply import Reply, read_reply
from .responses import read_turns
from .rules import Game, Grade, P, Rules, Task

UNFINISHED = "the episode stops before its end"


def game_rules(parse: Callable[[Any], P], start: Callable[[P], Game]) -> Rules[P]:
    """The rules of a multi-turn kind. Its judge plays a script, one submission per turn."""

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
    """`<` is escaped, so that a tag in a submission is not read as the reply's own tag."""
    return dumps(list(submissions)).replace("<", "\\u003c")


def submissions_in(script: str) -> list[str]:
    """Text that is not a script counts as one submission."""
    try:
        found = loads(script)
    except ValueError:
        found = None
    is_script = isinstance(found, list) and all(isinstance(each, str) for each in found)
    return found if is_script else [script]


def transcript_script(chat: object, thinking: bool) -> str:
    return script_of(read_reply(turn, thinking).submission for turn in read_turns(chat))
