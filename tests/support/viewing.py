"""A small dataset in pictures, and what a server was sent of it."""

from base64 import b64decode
from io import BytesIO

from PIL import Image

from gridplan._data.dataset import open_dataset
from gridplan_builder import present
from gridplan_cli import main
from tests.support.rollouts import prompt_of, solved

CHOSEN = ["--subset", "ladder", "--tier", "terrain", "--difficulty", "4-5"]


def built_in(view, out):
    """Its dev rows. In `image`, some have one picture and some two."""
    words = [*CHOSEN, "--train", "2", "--dev", "4", "--jobs", "1", "--view", view]
    assert main(["build", "--out", str(out), *words]) == 0
    return list(open_dataset(out).rows("ladder", "dev"))


def parts_of(content):
    """A message's text, and the pixels of its pictures."""
    if isinstance(content, str):
        return content, ()
    *pictures, text = content
    urls = (each["image_url"]["url"].removeprefix("data:image/png;base64,") for each in pictures)
    return text["text"], tuple(Image.open(BytesIO(b64decode(url))).tobytes() for url in urls)


def due_parts(row, view):
    shown = present(row, view)
    return prompt_of(shown), tuple(image.tobytes() for image in shown.get("images", ()))


def seeing(rows, view="image"):
    """Solves a task only if it is sent exactly as the view has it."""
    book = {due_parts(row, view): solved(row) for row in rows}
    return lambda content: book.get(parts_of(content), "I cannot see it.")
