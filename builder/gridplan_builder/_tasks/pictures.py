"""A task of any kind as a drawing."""

from dataclasses import replace

from gridplan._grading import Row, grade, read_reply, read_task
from gridplan_builder._drawing import Scene, to_svg, to_terminal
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
    result = grade(row, reply)
    scene = picture(task, Attempt(read_reply(reply).submission, result))
    return replace(scene, notes=[*scene.notes, f"{result.verdict}: {result.detail}"])
