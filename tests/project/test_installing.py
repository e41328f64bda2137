"""The package as users get it: a wheel made from the sdist, and an install from a git URL."""

import json
import shutil
import site
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.building import run
from tests.support.docs import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone"),
]

USE = """
import datasets, gridplan, sys
assert gridplan.__file__.startswith(sys.prefix), gridplan.__file__
built = datasets.load_dataset("gridplan", cache_dir="cache")
print(built.num_rows, len(gridplan.load_tasks("geo")))
"""


def succeed(*command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the work tree as it is now."""
    folder = tmp_path / "clone"
    listed = succeed("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), listed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    author = "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=0"
    for words in (("init",), ("add", "-A"), (*author, "commit", "-m", "All")):
        succeed("git", *words, cwd=folder)
    return folder


def wheel_from_sdist(clone):
    hatchling = sys.executable, "-m", "hatchling", "build", "-t"
    succeed(*hatchling, "sdist", cwd=clone)
    with tarfile.open(next(clone.glob("dist/*.tar.gz"))) as archive:
        archive.extractall(clone / "unpacked", filter="data")
    (source,) = (clone / "unpacked").iterdir()
    succeed(*hatchling, "wheel", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    assert sum(name.endswith("/py.typed") for name in zipfile.ZipFile(wheel).namelist()) == 5
    return wheel


@pytest.mark.parametrize("source", [wheel_from_sdist, lambda clone: f"git+{clone.as_uri()}"])
def test_it_builds_loads_and_evaluates_from_another_folder(tmp_path, clone, source):
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env" / "bin" / "python"
    # The libraries are borrowed, so that nothing is downloaded. A borrowed folder's own .pth files
    # are not followed, which keeps an editable gridplan out of sight.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"
    succeed(python, "-m", "pip", "install", *offline, source(clone))
    shutil.rmtree(clone)

    (elsewhere := tmp_path / "elsewhere").mkdir()
    gridplan = Path(python).with_name("gridplan")
    succeed(gridplan, "build", "--train", 8, "--dev", 8, "--jobs", 1, cwd=elsewhere)
    assert succeed(python, "-c", USE, cwd=elsewhere) == "{'train': 8, 'dev': 8} 256\n"
    evaluate = "eval", "--dataset", "gridplan", "--baseline", "solver", "--json"
    report = json.loads(succeed(gridplan, *evaluate, cwd=elsewhere))
    assert (report["graded"], report["success"], report["errors"]) == (8, 1, 0)
