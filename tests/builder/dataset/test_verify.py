"""`gridplan verify` on sound and on tampered datasets."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gridplan._data.dataset import open_dataset
from gridplan_builder import make_task
from gridplan_builder._dataset.verifying import check_rows, verify
from gridplan_builder._dataset.writing import write_dataset
from gridplan_builder._generate.tables import grouped_rows
from gridplan_cli import main
from tests.support.building import built, dealt, route_recipe, rows_of


@pytest.fixture
def dataset(tmp_path):
    return built(tmp_path / "dataset")


def dev_shard(dataset):
    return next(dataset.glob("data/route/dev-*"))


def rewrite(dataset, rows):
    path = dev_shard(dataset)
    pq.write_table(pa.Table.from_pylist(rows, pq.read_schema(path)), path)


def complaints(dataset, capsys):
    assert main(["verify", str(dataset), "--jobs", "1"]) == 1
    return capsys.readouterr().err


def test_a_sound_dataset_gets_its_baselines_by_tier(dataset, capsys):
    assert main(["verify", str(dataset), "--jobs", "2", "--json"]) == 0
    dev = json.loads(capsys.readouterr().out)["baselines"]["route"]["dev"]
    assert dev["trap"]["greedy walker"] == 0 < dev["all"]["greedy walker"]
    assert main(["verify", str(dataset), "--jobs", "1"]) == 0
    assert "reused train answer" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"answer": "U"}, "answer does not succeed"),
        ({"optimum": "2"}, "another optimum"),
        ({"prompt": [{"role": "user", "content": "Say RD."}]}, "another prompt"),
        ({"spec": '{"board":["SS"],"max_moves":24}'}, "2 start cells"),
        ({"seed": 64}, "do not rebuild it"),
        ({"seed": None}, "do not rebuild it"),
        ({"tier": "easy"}, "do not rebuild it"),
        ({"difficulty": 9}, "do not rebuild it"),
        ({"difficulty": 101}, "row.difficulty"),
        ({"kind": None}, "row.kind"),
    ],
)
def test_a_tampered_row_is_named(dataset, capsys, change, words):
    rows = rows_of(dataset)
    rewrite(dataset, [*rows[:5], rows[5] | change, *rows[6:]])
    (line,) = [each for each in complaints(dataset, capsys).splitlines() if rows[5]["id"] in each]
    assert "route/dev: row 5" in line and words in line


@pytest.mark.parametrize("lost", [4, 15])
def test_a_missing_row_is_named(dataset, capsys, lost):
    rows = rows_of(dataset)
    rewrite(dataset, rows[:lost] + rows[lost + 1 :])
    assert f"row {lost} ('{rows[lost]['id']}') is missing" in complaints(dataset, capsys)


def test_a_truncated_or_missing_file_is_named_with_its_rows(dataset, capsys):
    path, first = dev_shard(dataset), rows_of(dataset)[0]
    path.write_bytes(path.read_bytes()[:-100])
    said = complaints(dataset, capsys)
    assert f"{path.name} (rows 0 to 15) cannot be read" in said and first["id"] in said
    path.unlink()
    assert "it is missing" in complaints(dataset, capsys)


def test_a_mirrored_leak_is_found_though_every_hash_is_right(tmp_path):
    rows = dealt(route_recipe())
    spec = json.loads(rows["train"][3]["spec"])
    mirrored = make_task("route-v1", spec | {"board": spec["board"][::-1]})
    splits = [
        ("route", "train", grouped_rows(rows["train"])),
        ("route", "dev", grouped_rows([mirrored])),
    ]
    write_dataset(tmp_path / "out", splits)
    faults = verify(open_dataset(tmp_path / "out"))
    assert len(faults) == 2 and all(mirrored["id"] in fault for fault in faults)
    assert "belongs to train" in faults[0] and "leak: row 3 of train" in faults[1]


def test_a_duplicate_is_found(tmp_path):
    rows = dealt(route_recipe())["dev"]
    write_dataset(tmp_path / "out", [("route", "dev", grouped_rows([*rows, rows[2]]))])
    (fault,) = verify(open_dataset(tmp_path / "out"))
    assert "row 16" in fault and "duplicate: row 2 of dev" in fault


def test_the_card_may_be_reworded_but_not_pointed_elsewhere(dataset, capsys):
    card = dataset / "README.md"
    card.write_bytes(card.read_bytes() + b"\nOur own notes.\n")
    assert not verify(open_dataset(dataset))
    card.write_bytes(card.read_bytes().replace(b"route/dev-", b"route/train-"))
    (dataset / "schema" / "row.schema.json").write_text("{}")
    said = complaints(dataset, capsys)
    assert "README.md: its configs" in said and "row.schema.json does not match" in said


@pytest.mark.parametrize("view", ["coordinates", "image", "tools"])
def test_a_text_prompt_does_not_pass_for_a_view_that_its_kind_lacks(view):
    row = next(row for row in rows_of(None, "geo") if row["kind"] == "utm-v1")
    assert check_rows("geo", None, "dev", "text", [row])[0].error is None
    assert "another prompt" in check_rows("geo", None, "dev", view, [row])[0].error
