"""`pip install --no-deps . jsonschema-rs` is enough to grade."""

import json
import sys
import venv
from importlib.metadata import distribution

import pytest

from gridplan._grading.registry import KINDS
from gridplan_builder import make_task
from tests.support.building import run
from tests.support.docs import ROOT
from tests.support.playing import play_rows

pytestmark = pytest.mark.slow

PRELUDE = """
import json, sys
import gridplan
from gridplan.trainers import TRLReward, compute_score

assert gridplan.__file__.startswith(sys.prefix)
rows = json.load(sys.stdin)
solutions = [f"<answer>{row['answer']}</answer>" for row in rows]
"""


@pytest.fixture(scope="module")
def printed_by(tmp_path_factory):
    """Runs code on rows in a new environment, and returns the lines that it prints."""
    folder = tmp_path_factory.mktemp("alone")
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"
    (packages,) = folder.glob("lib/*/site-packages")
    result = run([sys.executable, "-m", "pip", "install", *offline, "--target", packages, ROOT])
    assert result.returncode == 0, result.stderr
    # jsonschema-rs is linked, so that nothing is downloaded.
    (packages / "jsonschema_rs").symlink_to(
        distribution("jsonschema-rs").locate_file("jsonschema_rs")
    )

    def call(code, rows):
        result = run([python, "-I", "-c", PRELUDE + code], input=json.dumps(rows), cwd=folder)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    assert call("import importlib.util as u; print(u.find_spec('jsonschema'))", []) == ["None"]
    return call


def row_of(kind):
    cases = json.loads((ROOT / "tests" / "cases" / f"{kind}.json").read_bytes())
    return make_task(kind, cases["replies"][0]["spec"])


def test_it_grades_every_kind(printed_by):
    code = """
for row, solution in zip(rows, solutions):
    print(gridplan.grade(row, solution).success, gridplan.score(row, "<answer>{}</answer>"))
"""
    assert printed_by(code, list(map(row_of, KINDS))) == ["True 0.0"] * len(KINDS)


def test_it_plays_episodes(printed_by):
    code = """
for row in rows:
    episode = gridplan.start(row)
    for answer in json.loads(row["answer"]):
        episode.step(f"<answer>{answer}</answer>")
    print(episode.grade().success)
"""
    rows = {row["kind"]: row for row in play_rows(3, 3)}
    assert printed_by(code, list(rows.values())) == ["True", "True"]


def test_it_gives_the_trainers_rewards(printed_by):
    code = """
columns = {name: [row[name] for row in rows] for name in rows[0]}
print(TRLReward()(completions=[solutions[0], "no answer"], **columns))
print(compute_score("gridplan", solutions[1], json.dumps(rows[1]))["score"])
"""
    assert printed_by(code, [row_of("route-v1"), row_of("tour-v1")]) == ["[1.0, 0.0]", "1.0"]


@pytest.mark.parametrize(
    ("spec", "place", "cause"),
    [
        ({"board": ["SG"], "max_moves": "x" * 1000}, "spec.max_moves", 'not of type "integer"'),
        ({"max_moves": 4}, "spec", '"board" is a required property'),
    ],
)
def test_a_bad_row_gets_a_task_error(printed_by, spec, place, cause):
    code = """
try:
    gridplan.grade(rows[0], solutions[0])
except gridplan.TaskError as error:
    print(error)
"""
    row = row_of("route-v1") | {"spec": json.dumps(spec)}
    (message,) = printed_by(code, [row])
    assert message.startswith(f"row '{row['id']}': {place}: ") and message.endswith(cause)
    assert len(message) < 200
