import json
import logging
import shutil

import datasets
import pyarrow.parquet as pq
import pytest

import gridplan
from gridplan._data.dataset import RELEASE
from gridplan_builder._dataset import shards
from gridplan_builder._generate import tables
from tests.support.building import built, manifest_of, rows_of


def test_the_default_is_the_packaged_dev_split_and_is_logged(caplog):
    with caplog.at_level(logging.INFO, "gridplan"):
        tasks = gridplan.load_tasks()
    (shard,) = RELEASE.glob("data/route/dev-*")
    assert isinstance(tasks, datasets.Dataset)
    assert tasks.to_list() == pq.read_table(shard).to_pylist()
    assert "route/dev of the packaged release, digest " in caplog.text


def test_a_seed_fixes_the_sample():
    first, other = (
        gridplan.load_tasks("carcassonne", n_samples=100, seed=seed)[:]["id"] for seed in (123, 7)
    )
    # Results are quoted with their seed, so its sample must be the same in every version.
    assert first[:3] == [
        "carcassonne-edges-v1-51f31957a90f1ca0",
        "carcassonne-edges-v1-ff9f460f2cc59882",
        "carcassonne-base-v1-74d7edee67274a69",
    ]
    assert first != other and len(set(first)) == 100


def test_a_sample_does_not_depend_on_the_shards(tmp_path, monkeypatch):
    def sample(folder, count):
        return gridplan.load_tasks(split="train", dataset=folder, n_samples=count).to_list()

    whole = built(tmp_path / "whole", train=100)
    monkeypatch.setattr(tables, "GROUP_ROWS", 8)
    monkeypatch.setattr(shards, "GROUPS_A_SHARD", 2)
    cut = built(tmp_path / "cut", train=100)
    assert sample(cut, 5) == sample(whole, 5) == sample(cut, 500)[:5]
    assert len({row["id"] for row in sample(cut, 500)}) == 100


@pytest.mark.parametrize("name", ["out", "out[1]", "out*"])
def test_a_large_split_is_mapped_from_disk(tmp_path, monkeypatch, name):
    monkeypatch.setattr("gridplan._data.tasks.MAX_ROWS_IN_MEMORY", 10)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    folder = shutil.copytree(built(tmp_path / "outside"), tmp_path / name)
    tasks = gridplan.load_tasks(dataset=folder)
    assert tasks.cache_files and tasks.to_list() == rows_of(folder)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"dataset": "gridplan"}, "no folder 'gridplan'"),
        ({"dataset": "./a/b"}, "no folder"),
        ({"dataset": ""}, "no folder"),
        ({"dataset": "."}, "has no manifest.json"),
        ({"subset": "maze"}, "choose from route"),
        ({"split": "test"}, "choose from train, dev"),
        ({"n_samples": 0}, "n_samples is 0"),
        ({"n_samples": "5"}, "n_samples is '5'"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gridplan.GridplanError, match=words):
        gridplan.load_tasks(**arguments)


def test_a_changed_shard_is_not_served(tmp_path):
    shard = next(built(tmp_path / "out").glob("data/route/dev-*"))
    shard.write_bytes(next(tmp_path.glob("out/data/route/train-*")).read_bytes())
    with pytest.raises(gridplan.DatasetError, match="differs from the manifest"):
        gridplan.load_tasks(dataset=tmp_path / "out")


@pytest.mark.parametrize(
    ("change", "words"),
    [({"format_version": 2}, "upgrade gridplan"), ({"files": {"../x": "0" * 64}}, "a path inside")],
)
def test_a_manifest_that_cannot_be_followed_is_refused(tmp_path, change, words):
    out = built(tmp_path / "out")
    (out / "manifest.json").write_text(json.dumps(manifest_of(out) | change))
    with pytest.raises(gridplan.DatasetError, match=words):
        gridplan.load_tasks(dataset=out)
