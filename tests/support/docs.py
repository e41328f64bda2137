"""The manual's examples, for tests to run. `page` is a file in docs/, or `FILE#ANCHOR`."""

import os
import re
import sys
from pathlib import Path

from tests.support.building import run

ROOT = Path(__file__).parents[2]


def sections(path):
    """The text under each heading, subsections included, by the anchor that GitHub gives it."""
    text = path.read_text(encoding="utf-8")
    # Code blocks are matched too, so that a comment in one is not taken for a heading.
    found = re.finditer(r"^```(?s:.*?)^```|^(#+) (.*)", text, re.MULTILINE)
    headings, by_anchor = [each for each in found if each[1]], {}
    for index, heading in enumerate(headings):
        ends = (each.start() for each in headings[index + 1 :] if len(each[1]) <= len(heading[1]))
        anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
        assert anchor not in by_anchor, f"{path.name} has two headings for #{anchor}"
        by_anchor[anchor] = text[heading.end() : next(ends, None)]
    return by_anchor


def text_of(page):
    name, _, anchor = page.partition("#")
    path = ROOT / "docs" / name
    return sections(path)[anchor] if anchor else path.read_text(encoding="utf-8")


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
    assert found, f"{page} has no {language} block"
    return found


def commands(page):
    """The lines of the page's `sh` blocks, with continued lines joined."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def run_page(page, folder):
    """Runs the page's `sh` blocks in a shell, and returns what they print."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = run(["bash", "-ec", "\n".join(commands(page))], {"PATH": path}, cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout
