"""`gridplan export`."""

from itertools import islice

import datasets
import pytest

import gridplan
from gridplan_builder import stream
from gridplan_cli import main
from tests.support.docs import run_page
from tests.support.reporting import refusal
from tests.support.rollouts import first_rows, solved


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


def test_the_manual_s_commands_run(tmp_path):
    run_page("training.md#worked-solutions", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["routes.jsonl", "worked.parquet"]
