"""Choosing tiers and difficulties of a built dataset, in every place that takes tasks."""

import json

import pyarrow.parquet as pq
import pytest

import gridplan
from gridplan.trainers import write_verl_parquet
from gridplan_cli import main
from tests.support.building import rows_of
from tests.support.rollouts import needs_current

CHOICE = {"tiers": ["tour", "route"], "difficulty": (2, 3)}
WANTED = [
    row["id"]
    for row in rows_of(None, "ladder")
    if row["tier"] in ("tour", "route") and row["difficulty"] in (2, 3)
]


def ids(*arguments, **options):
    return list(gridplan.load_tasks(*arguments, **options)["id"])


def test_a_slice_keeps_its_rows_in_order():
    assert len(WANTED) == 32 and ids("ladder", **CHOICE) == WANTED


def test_one_name_and_one_number_will_do_in_any_subset():
    rows = [row for row in rows_of(None, "geo") if (row["tier"], row["difficulty"]) == ("basic", 2)]
    assert rows and ids("geo", tiers="basic", difficulty=2) == [row["id"] for row in rows]


def test_a_sample_is_of_the_slice():
    sample = ids("ladder", n_samples=20, **CHOICE)
    assert len(set(sample)) == 20 and set(sample) < set(WANTED)
    assert sorted(ids("ladder", n_samples=99, **CHOICE)) == sorted(WANTED)


def test_a_split_too_large_for_memory_is_sliced_too(monkeypatch, tmp_path):
    monkeypatch.setattr("gridplan._data.tasks.MAX_ROWS_IN_MEMORY", 10)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path)
    assert ids("ladder", **CHOICE) == WANTED


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"tiers": ["tours"]}, "no tier 'tours'; choose from carcassonne, rescue"),
        ({"tiers": []}, "give one or more names"),
        ({"tiers": 3}, "give one or more names"),
        ({"difficulty": (5, 2)}, "the lowest and the highest"),
        ({"difficulty": "1-5"}, "the lowest and the highest"),
        ({"difficulty": True}, "the lowest and the highest"),
        ({"split": "train", "difficulty": (8, 10)}, "there are 1, 2, 3, 4, 5, 6, 7"),
    ],
)
def test_a_choice_of_nothing_is_refused(choice, words):
    for load in (gridplan.load_tasks, gridplan.load_environment):
        with pytest.raises(gridplan.GridplanError, match=words):
            load("ladder", **choice)


def test_verl_files(tmp_path):
    assert write_verl_parquet(tmp_path / "file", "ladder", **CHOICE) == 32
    infos = pq.read_table(tmp_path / "file")["extra_info"].to_pylist()
    assert [info["id"] for info in infos] == WANTED


@needs_current
def test_the_taskset():
    tasks = gridplan.load_environment("ladder", **CHOICE).taskset.load()
    assert [task.key for task in tasks] == WANTED


@needs_current
def test_eval_reports_by_level(tmp_path, capsys):
    run = ["eval", "--subset", "ladder", "--baseline", "solver", "--out", str(tmp_path / "run")]
    run += ["--tier", "tour", "--tier", "route"]
    assert main([*run, "--difficulty", "2-3", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    levels = report["tiers"]["tour"]["difficulties"]
    assert (report["graded"], report["success"], list(levels)) == (32, 1, ["2", "3"])
    assert (levels["3"]["tasks"], levels["3"]["baselines"]["Or-opt"]) == (8, 1)
    assert main([*run, "--difficulty", "2-3", "--full"]) == 0
    table = "Success by level\ntier        2       3  50% level\nroute  100.0%  100.0%  >3"
    assert table in capsys.readouterr().out


def test_show(capsys):
    assert main(["show", "--subset", "ladder", "--tier", "rescue", "--difficulty", "4"]) == 0
    assert "tier rescue, difficulty 4" in capsys.readouterr().out
    assert main(["show", "--tier", "tour", "--difficulty", "11"]) == 1
    assert "no task of tier tour and difficulty 11" in capsys.readouterr().err
