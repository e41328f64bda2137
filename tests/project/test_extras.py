"""What works without an extra, and the message for what does not."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from gridplan_cli import main
from tests.support.building import run
from tests.support.docs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
HIDE_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["verifiers", "inspect_ai", "distributed", "rasterio"]))
import gridplan
"""


def without_extras(code):
    return run([sys.executable, "-c", HIDE_EXTRAS + code])


@pytest.mark.parametrize(
    ("code", "extra"),
    [
        ("gridplan.load_environment()", "verifiers"),
        ("gridplan.GridplanEnv", "verifiers"),
        ("from gridplan import GridplanHarness", "verifiers"),
        ("from gridplan import GridplanTaskset", "verifiers"),
        ("import gridplan_endless", "verifiers"),
        ("import gridplan._adapters.inspect", "inspect"),
    ],
)
def test_a_missing_extra_is_an_import_error_with_the_install_command(code, extra):
    result = without_extras(f"try: {code}\nexcept ImportError as error: print(error)")
    (line,) = result.stdout.splitlines()
    assert line.endswith(f"run: pip install -e '.[{extra}]'")
    assert extra in PROJECT["optional-dependencies"]


def test_a_command_prints_it_as_one_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["build", "--scheduler", "unused", "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("gridplan: --scheduler needs") and line.endswith("-e '.[dask]'")


def test_import_star_dir_and_help_work_without_verifiers():
    result = without_extras(
        "from gridplan import *\n"
        "assert grade and load_tasks and load_environment\n"
        "assert all(hasattr(gridplan, name) for name in dir(gridplan))\n"
        "help(gridplan)"
    )
    assert "Planning tasks with exact graders" in result.stdout, result.stderr


def test_a_baseline_is_evaluated_without_any_extra():
    command = ["eval", "--baseline", "solver", "-n", "2"]
    result = without_extras(f"from gridplan_cli import main\nsys.exit(main({command}))")
    assert result.returncode == 0, result.stderr


def test_ci_tests_the_lowest_openai_that_is_allowed():
    [openai] = [need for need in map(Requirement, PROJECT["dependencies"]) if need.name == "openai"]
    [lowest] = [each.version for each in openai.specifier if each.operator == ">="]
    assert f"'openai=={lowest}'" in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
