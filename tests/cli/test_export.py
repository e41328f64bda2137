"""`gridplan export`, and what a file that a command writes may replace."""

import json
import os
import sys
from itertools import islice

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gridplan
from gridplan_builder import stream
from gridplan_cli import main
from gridplan_cli._records import check_replaceable_file, record_writer
from tests.support.building import GRIDPLAN, built, contents, rows_of, run
from tests.support.docs import run_page
from tests.support.reporting import refusal
from tests.support.rollouts import first_rows, solved

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs rlimits and pipes")


def exported(path, *words):
    assert main(["export", str(path), *map(str, words)]) == 0
    form = "parquet" if path.suffix == ".parquet" else "json"
    return datasets.load_dataset(
        form, data_files=str(path), split="train", cache_dir=path.parent
    ).to_list()


@pytest.mark.parametrize("name", ["chats.jsonl", "chats.parquet"])
def test_train_rows_become_chats(tmp_path, name):
    assert exported(tmp_path / name, "-n", 3, "--subset", "geo", "--subset", "route") == [
        {
            "id": row["id"],
            "messages": [*row["prompt"], {"role": "assistant", "content": solved(row)}],
        }
        for subset in ("route", "geo")
        for row in first_rows(3, subset, "train")
    ]


def test_fresh_tasks_with_reasoning_are_solved(tmp_path):
    chats = exported(
        tmp_path / "a.jsonl", "--stream", "--reasoning", "-n", 9, "--difficulty", "1-3", "--seed", 5
    )
    for chat, row in zip(chats, islice(stream(difficulty=(1, 3), seed=5), 9), strict=True):
        assert chat["id"] == row["id"] and gridplan.score(row, chat["messages"]) == 1
        assert len(chat["messages"][-1]["content"]) > len(solved(row)) + 80


def test_exporting_dev_comes_with_a_warning(tmp_path, capsys):
    exported(tmp_path / "a.jsonl", "--split", "dev", "-n", 1)
    assert "cannot be evaluated there" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("kept.csv", "ends in .jsonl or .parquet"),
        ("kept.jsonl --stream", "needs -n"),
        ("kept.jsonl --seed 1", "are for --stream"),
        ("kept.jsonl --tier tour", "no tier 'tour'"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    (kept := tmp_path / words.split()[0]).write_text("mine")
    assert message in refusal(capsys, "export", *words.split())
    assert list(tmp_path.iterdir()) == [kept] and kept.read_text() == "mine"


@pytest.mark.slow
def test_the_manual_s_commands_run(tmp_path):
    run_page("training.md#worked-solutions", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["routes.jsonl", "worked.parquet"]


def assert_kept(capsys, path, reason, *words):
    before = path.read_bytes()
    said = refusal(capsys, "export", path, "-n", 1, *words)
    assert f"{path} {reason}" in said and "--overwrite" in said and path.read_bytes() == before


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_an_earlier_export_is_replaced_aloud(tmp_path, capsys, name):
    (path := tmp_path / name).touch()
    choices = (
        "",
        "--reasoning",
        "--view image",
        "--view adjacency --reasoning",
        "--stream",
        "--subset play --view image --difficulty 3",
        "",
    )
    for choice in choices:
        size = path.stat().st_size
        assert main(["export", str(path), "-n", "2", *choice.split()]) == 0
        notice = f"Replaced the earlier {path} ({size:,} bytes)"
        assert (notice in capsys.readouterr().err) == bool(size)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_run_and_a_dataset_are_kept_also_through_links(tmp_path, capsys, link):
    assert main(["eval", "--baseline", "solver", "-n", "1", "--out", str(tmp_path / "run")]) == 0
    capsys.readouterr()
    traces, shard = tmp_path / "run/traces.jsonl", next(built(tmp_path / "d").rglob("*.parquet"))
    assert_kept(capsys, traces, "holds a run's rollouts")
    assert_kept(capsys, shard, "is part of the dataset")
    for target in (traces, shard):
        link(target, alias := tmp_path / f"alias{target.suffix}")
        assert_kept(capsys, alias, "")
    traces.write_text("")
    assert_kept(capsys, traces, "holds a run's rollouts")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b'{"id": "a", "reply": "R"}'),
        ("a.jsonl", b'{"id": "a", "messages": []}\n{"id": "b", "messages": [], "model": "m"}'),
        ("a.jsonl", b'{"id": "a", "messages": "R"}'),
        ("a.jsonl", b'["id", "messages"]'),
        ("a.jsonl", "mine".encode("utf-16")),
        ("a.parquet", b"mine"),
    ],
)
def test_any_other_file_needs_overwrite(tmp_path, capsys, name, content):
    (path := tmp_path / name).write_bytes(content)
    assert_kept(capsys, path, "")
    assert len(exported(path, "-n", 1, "--overwrite")) == 1


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("own_dataset", [False, True])
def test_a_models_chats_in_an_exports_columns_are_kept(tmp_path, capsys, name, own_dataset):
    dataset = built(tmp_path / "d", seed=9) if own_dataset else None
    row, path = rows_of(dataset)[3], tmp_path / name
    reply = {"role": "assistant", "content": "Let me see. " + solved(row)}
    record = {"id": row["id"], "messages": [*row["prompt"], reply]}
    if path.suffix == ".jsonl":
        path.write_text(json.dumps(record))
    else:
        pq.write_table(pa.Table.from_pylist([record]), path)
    assert_kept(capsys, path, "holds replies", *(["--dataset", dataset] if dataset else []))


def test_a_table_is_replaceable_by_its_own_columns_alone(tmp_path):
    with record_writer(path := tmp_path / "a.csv", {"id": "string", "reply": "string"}) as write:
        write({"id": "a", "reply": "R"})
    check_replaceable_file(path, ["id", "reply"], overwrite=False)
    for columns in (["id"], ["id", "reply", "verdict"]):
        with pytest.raises(gridplan.GridplanError, match="not an earlier output"):
            check_replaceable_file(path, columns, overwrite=False)


@posix_only
def test_not_even_overwrite_replaces_a_pipe(tmp_path, capsys):
    os.mkfifo(path := tmp_path / "a.jsonl")
    assert "a pipe" in refusal(capsys, "export", path, "--overwrite") and path.is_fifo()


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    "command",
    ["export a.jsonl", "export a.parquet", "show --out a.svg", "show --view image --out a.png"],
)
def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path, monkeypatch, command):
    import resource

    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 0
    before = contents(tmp_path)
    result = run(
        [*GRIDPLAN, *command.split()],
        {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert result.returncode == 1 and f"{command.split()[-1]} cannot be written" in result.stderr
    assert "Traceback" not in result.stderr and contents(tmp_path) == before


def test_reasoning_leaves_out_what_it_cannot_derive_and_refuses_if_that_is_all(tmp_path, capsys):
    tours = "--subset", "ladder", "--split", "dev", "--tier", "tour", "--reasoning", "--difficulty"
    kept = exported(tmp_path / "some.jsonl", *tours, "2-4")
    assert 8 <= len(kept) <= 16 and f"Left out {24 - len(kept)} of 24" in capsys.readouterr().err
    assert "none of the 8 tasks" in refusal(capsys, "export", tmp_path / "none.jsonl", *tours, 9)
    assert not (tmp_path / "none.jsonl").exists()
