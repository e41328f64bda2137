"""What `build` and `import` may replace, what they say of it, and a full disk."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from gridplan_builder._generate.recipe import SECRET_VARIABLE
from gridplan_cli import main
from tests.support.building import GRIDPLAN, contents, manifest_of, run
from tests.support.importing import EXAMPLES

OUT = Path("out")
COMMANDS = {
    "generated": "build --subset route --train 0 --dev 2",
    "held-out": "build --subset route --heldout 2",
    "imported": "import a.txt",
    "larger held-out": "build --subset route --heldout 3",
    "held-out in a view": "build --subset route --heldout 2 --view adjacency",
    "other import": "import b.txt",
    "smaller import": "import first.txt",
    "import with other splits": "import a.txt --split hash",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(SECRET_VARIABLE, "s" * 32)
    Path("a.txt").write_text("S.G\n\nS..G")
    Path("first.txt").write_text("S.G")
    Path("b.txt").write_text("S...G")


def write(name, *more):
    return main([*COMMANDS[name].split(), "--out", "out", "--jobs", "1", *more])


def described(kind):
    return f"the {kind} dataset of 2 rows with digest {manifest_of(OUT)['digest']}"


def forbid(monkeypatch, function):
    monkeypatch.setattr(f"gridplan_builder.{function}", lambda *_: pytest.fail(f"{function} ran"))


@pytest.mark.parametrize(
    ("old", "new", "spared"),
    [
        ("imported", "generated", "_dataset.writing.write_split"),
        ("imported", "held-out", "_dataset.writing.write_split"),
        ("imported", "other import", "_importing.dataset.write_dataset"),
        ("imported", "smaller import", None),
        ("imported", "import with other splits", None),
        ("held-out", "generated", "_dataset.writing.write_split"),
        ("held-out", "larger held-out", "_dataset.writing.write_split"),
        ("held-out", "held-out in a view", "_dataset.writing.write_split"),
        ("held-out", "imported", "_importing.dataset.read_files"),
    ],
)
def test_what_no_recipe_makes_again_needs_overwrite(capsys, monkeypatch, old, new, spared):
    assert write(old) == 0
    before, description = contents(Path()), described(old)
    capsys.readouterr()
    with monkeypatch.context() as patch:
        if spared:
            forbid(patch, spared)
        assert write(new) == 1
    said = capsys.readouterr().err
    assert description in said and "--overwrite" in said and contents(Path()) == before
    assert write(new, "--overwrite") == 0
    assert f"Replaced {description}" in capsys.readouterr().err and contents(Path()) != before


def test_another_secret_is_refused_at_its_first_rows(capsys, monkeypatch):
    assert write("held-out") == 0
    before = contents(Path())
    monkeypatch.setenv(SECRET_VARIABLE, "t" * 32)
    forbid(monkeypatch, "_dataset.shards.canonical_rows")
    assert write("held-out") == 1
    assert "--overwrite" in capsys.readouterr().err and contents(Path()) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("generated", "imported"),
        ("generated", "held-out"),
        ("imported", "imported"),
        ("held-out", "held-out"),
    ],
)
def test_what_loses_nothing_goes_ahead_and_says_so(capsys, old, new):
    assert write(old, "--json") == 0
    first, description = json.loads(capsys.readouterr().out), described(old)
    assert first["replaced"] is None
    assert write(new, "--json") == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["replaced"] == {"kind": old, "rows": 2, "digest": first["digest"]}
    assert f"Replaced {description}" in err


def test_a_rerun_may_add_a_licence_and_repair_a_shard():
    assert write("imported") == 0
    next(OUT.rglob("*.parquet")).write_text("damaged")
    assert write("other import") == 1
    assert write("imported", "--license", "mit") == 0
    assert "license: mit" in (OUT / "README.md").read_text(encoding="utf-8")
    assert main(["verify", "out", "--jobs", "1"]) == 0


def test_a_dataset_that_arrives_during_a_build_is_kept(monkeypatch, capsys):
    assert write("imported") == 0
    before, aside = contents(OUT), OUT.rename("aside")

    def digest_after_an_import(_):
        shutil.copytree(aside, OUT)
        return "0" * 64

    monkeypatch.setattr("gridplan_builder._dataset.writing.dataset_digest", digest_after_an_import)
    assert write("generated") == 1
    assert "--overwrite" in capsys.readouterr().err and contents(OUT) == before


def test_overwrite_deletes_no_file_of_the_users():
    assert write("imported") == 0
    (OUT / "notes.txt").write_text("mine")
    assert write("generated", "--overwrite") == 1 and (OUT / "notes.txt").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs rlimits")
@pytest.mark.parametrize(
    ("file", "limit", "place", "remedy"),
    [
        ("b.txt", 100, "in {scratch} ", "TMPDIR"),
        (EXAMPLES / "ridge.asc", 100, "in {scratch} ", "TMPDIR"),
        ("b.txt", 2000, "could not write out:", "--out"),
    ],
    ids=["solved tasks", "a raster's copy", "the dataset"],
)
def test_a_full_disk_is_named_with_a_way_on(tmp_path, file, limit, place, remedy):
    import resource

    assert write("imported") == 0
    before, scratch = contents(Path()), tmp_path / "scratch"
    scratch.mkdir()
    result = run(
        [*GRIDPLAN, "import", file, "--out", "out", "--overwrite"],
        {"TMPDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert place.format(scratch=scratch) in result.stderr and remedy in result.stderr
    assert contents(Path()) == before
