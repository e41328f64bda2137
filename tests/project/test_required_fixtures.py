"""`pytest --require`, by which CI refuses a skipped test of outside results."""

import shutil
import sys

import pytest

from tests.support.building import run
from tests.support.docs import ROOT

TESTS = """
import pytest

@pytest.fixture
def vectors(reference): return reference

def test_plain(): pass
def test_outside(vectors): assert vectors.is_dir()
def test_skipped(reference): pytest.skip()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("present", "options", "status", "words"),
    [
        (True, ["-k", "not skipped"], 0, "\n--require reference: 1 ran, 0 skipped"),
        (True, ["-k", "not skipped", "-n", 1], 0, "\n--require reference: 1 ran, 0 skipped"),
        (True, [], 1, "FAILED --require reference: 1 ran, 1 skipped"),
        (True, ["-n", 1], 1, "FAILED --require reference: 1 ran, 1 skipped"),
        (True, ["-k", "plain"], 1, "FAILED --require reference: 0 ran, 0 skipped"),
        (False, [], 1, "FAILED --require reference: 0 ran, 2 skipped"),
    ],
)
def test_a_run_passes_only_if_all_of_them_ran(tmp_path, present, options, status, words):
    (tests := tmp_path / "clone" / "tests").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "conftest.py", tests)
    (tests / "test_some.py").write_text(TESTS)
    if present:
        (tmp_path / "shared" / "reference").mkdir(parents=True)
    command = [sys.executable, "-m", "pytest", "--require=reference", *options]
    result = run(command, {"GRIDPLAN_REFERENCE_DIR": ""}, cwd=tests.parent)
    assert (result.returncode, words in result.stdout) == (status, True), result.stdout
