"""`gridplan build`: what it writes, and what it never harms."""

import json
import signal
import subprocess
import sys
import time

import datasets
import pytest

from gridplan_builder._dataset.staging import staged
from gridplan_builder._generate import tables
from gridplan_cli import main
from gridplan_schema import load_schema, schema_names
from tests.support.building import GRIDPLAN, built, contents, manifest_of, rows_of, run

SMALL = ["build", "--subset", "route", "--train", "32", "--dev", "16", "--jobs", "1"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and rlimits")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_loads_by_name_and_a_rebuild_is_never_stale(tmp_path, capsys):
    seen = []
    for seed in ("1", "2"):
        assert main([*SMALL, "--seed", seed]) == 0
        loaded = datasets.load_dataset("gridplan", cache_dir=str(tmp_path / "cache"))
        assert loaded.num_rows == {"train": 32, "dev": 16}
        assert loaded["dev"].to_list() == rows_of("gridplan")
        seen.append(loaded["dev"][0]["id"])
    assert seen[0] != seen[1]
    assert manifest_of(tmp_path / "gridplan")["digest"] in capsys.readouterr().out


def test_it_ships_the_schemas_the_licence_and_a_filled_card(tmp_path):
    out = built(tmp_path / "out")
    for name in schema_names():
        assert json.loads((out / "schema" / f"{name}.schema.json").read_bytes()) == load_schema(
            name
        )
    assert "Apache License" in (out / "LICENSE").read_text() and (out / "NOTICE").exists()
    card = (out / "README.md").read_text(encoding="utf-8")
    assert (
        "{{" not in card
        and "| `route/dev` | 0% | 100% |" in card
        and manifest_of(out)["digest"] in card
    )


@pytest.mark.slow
def test_jobs_and_hash_seed_do_not_change_the_rows():
    digests = set()
    for jobs in ("1", "3"):
        command = [*GRIDPLAN, "build", "--train", 40, "--dev", 0, "--jobs", jobs, "--json"]
        result = run(command, {"PYTHONHASHSEED": jobs})
        assert result.returncode == 0, result.stderr
        digests.add(json.loads(result.stdout)["digest"])
    assert len(digests) == 1


def test_sharding_does_not_change_the_digest(tmp_path, monkeypatch):
    whole = built(tmp_path / "whole", train=100)
    monkeypatch.setattr(tables, "GROUP_ROWS", 8)
    monkeypatch.setattr("gridplan_builder._dataset.shards.GROUPS_A_SHARD", 4)
    cut = built(tmp_path / "cut", train=100)
    shards = manifest_of(cut)["subsets"]["route"]["train"]["shards"]
    assert [shard["rows"] for shard in shards] == [32, 32, 32, 4]
    assert manifest_of(cut)["digest"] == manifest_of(whole)["digest"]
    assert rows_of(cut, split="train") == rows_of(whole, split="train")


@pytest.mark.parametrize("name", ["pyproject.toml", "manifest.json", ".git/HEAD"])
def test_it_refuses_a_folder_that_it_did_not_write(tmp_path, capsys, name):
    (tmp_path / "gridplan" / name).parent.mkdir(parents=True)
    (tmp_path / "gridplan" / name).write_text("{}")
    before = contents(tmp_path)
    assert main(SMALL) == 1
    assert "--out" in capsys.readouterr().err and contents(tmp_path) == before


@pytest.mark.parametrize("name", ["notes.txt", "data/route/mine.parquet", "README.md"])
def test_it_keeps_what_a_user_added_or_edited(tmp_path, capsys, name):
    (built(tmp_path / "gridplan") / name).write_text("mine")
    before = contents(tmp_path)
    assert main(SMALL) == 1
    assert name in capsys.readouterr().err and contents(tmp_path) == before


def test_it_replaces_its_own_folder_through_a_link(tmp_path):
    (tmp_path / "gridplan").symlink_to(built(tmp_path / "real", dev=3))
    assert main(SMALL) == 0
    assert (tmp_path / "gridplan").is_symlink() and len(rows_of(tmp_path / "real")) == 16
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gridplan", "real"]


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_build_leaves_the_previous_dataset(tmp_path, stop):
    before = contents(built(tmp_path / "gridplan"))
    command = [*GRIDPLAN, "build", "--subset", "route", "--train", "900000", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not list(tmp_path.glob(".gridplan.*/new/data/route/dev-*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, stop))
        # The pipe closes only when the workers have gone too.
        errors = process.communicate(timeout=60)[1]
    assert process.returncode != 0 and "Traceback" not in errors
    assert contents(tmp_path / "gridplan") == before
    assert main(SMALL) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["gridplan"]


STOPPED_BETWEEN_RENAMES = """
import os, pathlib, signal, sys
from gridplan_cli import main

def rename(path, target, usual=pathlib.Path.rename):
    if path.name == "new":
        os.kill(os.getpid(), getattr(signal, sys.argv[1]))
    return usual(path, target)

pathlib.Path.rename = rename
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_build_stopped_as_it_swaps_the_folders_loses_nothing(tmp_path, stop):
    before = contents(built(tmp_path / "gridplan"))
    assert run([sys.executable, "-c", STOPPED_BETWEEN_RENAMES, stop, *SMALL]).returncode != 0
    if stop == "SIGKILL":
        # The old folder now lies aside. The next build puts it back, even if that one fails.
        with pytest.raises(KeyboardInterrupt), staged(tmp_path / "gridplan"):
            raise KeyboardInterrupt
    assert contents(tmp_path / "gridplan") == before
    assert [path.name for path in tmp_path.iterdir()] == ["gridplan"]


@pytest.mark.slow
@posix_only
def test_a_build_that_cannot_write_leaves_the_previous_dataset(tmp_path):
    import resource

    before = contents(built(tmp_path / "gridplan"))
    result = run(
        [*GRIDPLAN, *SMALL, "--train", 5000],
        {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    assert result.returncode == 1 and "free some disk space" in result.stderr
    assert "Traceback" not in result.stderr and contents(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--subset", "maze"], "choose from carcassonne, geo, ladder"),
        (["missing.toml"], "missing.toml: No such file"),
        (["--subset", "route", "--train", "0", "--dev", "0"], "no rows"),
        (["--train", "9000000"], "route/train/trap would run out"),
        (["--out", "."], "current folder"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(tmp_path, capsys, arguments, words):
    assert main(["build", "--jobs", "1", *arguments]) == 1
    assert words in capsys.readouterr().err and not list(tmp_path.iterdir())
