"""`gridplan play`."""

import argparse
import sys

from gridplan import start
from gridplan._data.views import TEXT
from gridplan._grading.grading import has_turns, tagged
from gridplan._grading.reply import read_reply
from gridplan_cli._one_task import add_task, chosen_task
from gridplan_cli._terminal import printable, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_task(parser.add_argument)


def run(args: argparse.Namespace) -> int:
    from gridplan_builder._drawing.terminal import to_terminal
    from gridplan_builder._tasks.views import frames, scene_of

    # A terminal cannot show a dataset's pictures.
    episode = start(chosen_task(args), view=TEXT)
    row = episode.row
    answers: list[str] = []
    # `frames` is lazy, and reads each answer after it has been appended.
    boards = frames(row, answers)
    print(*(printable(message["content"]) for message in episode.messages), sep="\n")
    say("Type each answer and press Enter; the tags may be left out. Ctrl-D gives up.")
    while not episode.done:
        if board := next(boards, None):
            # Colours would show what lies in the fog.
            print(to_terminal(board[0]))
        if (typed := _typed()) is None:
            break
        answers.append(read_reply(typed).submission.strip())
        if observation := episode.step(tagged(answers[-1])):
            print(printable(observation))
    if answers or has_turns(row["kind"]):
        print(to_terminal(scene_of(row, episode.messages)))
    return 0 if episode.grade().success else 1


def _typed() -> str | None:
    """A line, or the lines of an object that is still open. `None` at the end of the input."""
    text = ""
    print("> ", end="", flush=True)
    for line in sys.stdin:
        text += line
        if text.strip() and (text.count("{") <= text.count("}") or not line.strip()):
            break
    print()
    return text.strip() or None
