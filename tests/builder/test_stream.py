"""The endless stream."""

import json
from collections import Counter
from functools import partial
from itertools import islice

import datasets
import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import read_task
from gridplan_builder import make_task, stream
from gridplan_builder._generate import streaming
from gridplan_builder._sampling.subsets import SUBSETS
from gridplan_builder._tasks.rows import fingerprint_of, share_of
from gridplan_schema._validation import validator
from tests.support.rollouts import solved


def take(count, *arguments, **options):
    return list(islice(stream(*arguments, **options), count))


@pytest.mark.parametrize("subset", open_dataset().manifest["subsets"])
def test_rows_are_ordinary_train_rows_that_depend_on_their_index_alone(subset):
    rows = take(30, subset, start=10**9)
    for row in rows:
        assert validator("row")(row) and gridplan.score(row, solved(row)) == 1
        assert share_of(fingerprint_of(row["kind"], read_task(row).problem)) == "train"
    assert make_task(rows[0]["kind"], json.loads(rows[0]["spec"]))["id"] == rows[0]["id"]
    assert len({row["id"] for row in rows}) > 27 and len({row["tier"] for row in rows}) >= min(
        3, len(SUBSETS[subset].samplers)
    )
    assert take(3, subset, start=10**9 + 20, step=4) == rows[20::4]
    assert take(1, subset, seed=1, start=10**9) != rows[:1]


def test_the_lowest_level_repeats_without_end_and_never_gives_a_dev_task():
    rows = take(1500, tiers="route", difficulty=1)
    marks = {fingerprint_of(row["kind"], read_task(row).problem) for row in rows}
    assert len(marks) < 400 and set(map(share_of, marks)) == {"train"}


def test_a_worker_s_share_has_every_tier_by_its_weight():
    counts = Counter(row["tier"] for row in take(320, "route", step=16))
    assert counts == pytest.approx({"direct": 40, "detour": 100, "trap": 180}, abs=25)


def test_the_default_is_the_train_split_s_levels_and_a_recipe_adds_more(tmp_path):
    assert {row["difficulty"] for row in take(40, tiers=["rescue"])} == set(range(1, 8))
    text = "[subsets.ladder.levels.tour]\n11 = { size = 5, sites = 5, filters = [] }"
    (tmp_path / "more.toml").write_text(text)
    [row] = take(1, difficulty=(11, 20), recipe=tmp_path / "more.toml")
    assert (row["tier"], row["difficulty"], len(json.loads(row["spec"])["sites"])) == (
        "tour",
        11,
        5,
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subset": "maze"}, "choose from carcassonne, geo, ladder"),
        ({"tiers": ["trap"]}, "choose from route, terrain"),
        ({"difficulty": (11, 12)}, r"tour \(1 to 10\)"),
        ({"tiers": []}, "one or more names"),
        ({"start": -1}, "start is -1"),
        ({"step": 0}, "step is 0"),
        ({"seed": "7"}, "seed is '7'"),
    ],
)
def test_a_bad_selection_is_refused_before_the_first_row(options, words):
    with pytest.raises(gridplan.GridplanError, match=words):
        stream(**options)


def test_a_level_that_admits_no_task_is_named_and_does_not_stall(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "PATIENCE_FACTOR", 1)
    (tmp_path / "bad.toml").write_text(
        "[subsets.ladder.levels.tour]\n11 = { size = 3, sites = 30 }"
    )
    with pytest.raises(gridplan.GridplanError, match="no task of difficulty 11"):
        take(1, difficulty=11, recipe=tmp_path / "bad.toml")


def test_it_is_an_iterable_dataset():
    chosen = partial(stream, tiers=["route", "tour"], difficulty=(1, 2))
    dataset = datasets.IterableDataset.from_generator(chosen)
    assert list(dataset.take(9)) == list(islice(chosen(), 9))
