"""A task of any kind as a drawing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from gridplan._grading.games import transcript_script
from gridplan._grading.grading import Row, grade, has_turns, read_task
from gridplan._grading.kinds import rules_of
from gridplan._grading.reply import read_reply
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._drawing.terminal import to_terminal
from gridplan_builder._tasks.maker import Attempt, maker_of


class Drawing:
    """What `draw` returns. A notebook displays it as a picture, and `print` as text."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @property
    def svg(self) -> str:
        return to_svg(self._scene)

    @property
    def text(self) -> str:
        return to_terminal(self._scene)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return self.text


def draw(row: Row, reply: object = None) -> Drawing:
    """The task with an optimal plan and, if there is a `reply`, that reply replayed over it."""
    return Drawing(scene_of(row, reply))


def scene_of(row: Row, reply: object) -> Scene:
    task = read_task(row)
    picture = maker_of(row["kind"]).picture
    if reply is None:
        return picture(task, None)
    if has_turns(row["kind"]) and not isinstance(reply, str):
        reply = transcript_script(reply, False)
    result = grade(row, reply)
    scene = picture(task, Attempt(read_reply(reply).submission, result))
    return replace(scene, notes=[*scene.notes, f"{result.verdict}: {result.detail}"])


def frames(row: Row, submissions: Iterable[str]) -> Iterator[tuple[Scene, str]]:
    """An episode's picture at the start and after each turn, with that turn's observation."""
    problem = read_task(row).problem
    turns = maker_of(row["kind"]).turns
    start_game = rules_of(row["kind"]).start
    if turns and turns.scene and start_game:
        game = start_game(problem)
        yield turns.scene(problem, game), ""
        for submission in takewhile(lambda _: not game.done, submissions):
            observation = game.step(submission)
            yield turns.scene(problem, game), str(observation)
