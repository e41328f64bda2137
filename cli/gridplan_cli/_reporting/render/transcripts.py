"""An episode for the page: the board, the reply and the observation at each turn."""

from typing import NamedTuple

from markupsafe import Markup

from gridplan._grading.games import submissions_in
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._drawing.terminal import to_terminal
from gridplan_builder._tasks.pictures import frames
from gridplan_cli._reporting.read.rollouts import Rollout

MAX_SVG_CHARACTERS = 2**19
"""A longer episode is drawn in characters, which take a fraction of the room."""


class Turn(NamedTuple):
    picture: Markup | str
    reply: str | None
    seen: str


def turns_of(rollout: Rollout) -> list[Turn]:
    """Beginning with the board before the first reply. A task of one turn has none."""
    script = submissions_in(rollout.reply)
    steps, room = list(frames(rollout.row, script)), MAX_SVG_CHARACTERS
    pictures: list[Markup | str] = []
    for scene, _ in steps:
        pictures.append(Markup(to_svg(scene)))
        if (room := room - len(pictures[-1])) < 0:
            pictures = [to_terminal(each) for each, _ in steps]
            break
    replies = [None, *(turn.text for turn in rollout.turns)]
    return [Turn(a, b, seen) for a, b, (_, seen) in zip(pictures, replies, steps, strict=False)]
