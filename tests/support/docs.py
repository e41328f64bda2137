"""The commands in a page of the manual, for tests to run."""

import os
import re
import sys
from pathlib import Path

from tests.support.building import run

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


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
