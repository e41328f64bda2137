"""The endless stream."""

import json
import pickle
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from itertools import islice

import datasets
import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import own_answer_error, read_task
from gridplan_builder import make_task, stream
from gridplan_builder._generate import streaming
from gridplan_builder._kinds.geo.rescue_v2 import labels
from gridplan_builder._sampling import strata
from gridplan_builder._sampling.subsets import SUBSETS
from gridplan_builder._tasks.rows import fingerprint_of, share_of
from gridplan_schema._validation import validator


def take(count, *arguments, **options):
    return list(islice(stream(*arguments, **options), count))


@pytest.mark.parametrize("subset", open_dataset().manifest["subsets"])
def test_rows_are_ordinary_train_rows_that_depend_on_their_index_alone(subset):
    rows = take(30, subset, start=10**9)
    for row in rows:
        assert validator("row")(row) and not own_answer_error(row)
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
        ({"jobs": -1}, "jobs is -1"),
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


EASY = {"tiers": ["route", "rescue"], "difficulty": (1, 4), "start": 5, "step": 3}


def test_other_processes_give_the_same_rows_and_start_again_after_closing():
    rows = stream(**EASY, jobs=2)
    first = list(islice(rows, 20))
    rows.close()
    assert first + list(islice(rows, 10)) == take(30, **EASY)
    rows.close()


def test_a_pickled_stream_goes_on_from_its_place():
    next(rows := stream(**EASY))
    assert list(islice(pickle.loads(pickle.dumps(rows)), 5)) == take(6, **EASY)[1:]


def test_ranks_share_the_rows_out():
    for rank in range(3):
        (rows := stream(**EASY)).share(rank, 3)
        assert list(islice(rows, 4)) == take(12, **EASY)[rank::3]


@pytest.fixture
def too_hard(tmp_path):
    level = "11 = { size = 30, victims = 100, time_limit = 900, saved = [1, 100], filters = [] }"
    (tmp_path / "hard.toml").write_text(f"[subsets.ladder.levels.rescue]\n{level}")
    return tmp_path / "hard.toml"


def test_a_level_that_is_too_hard_is_refused_with_the_cause(too_hard, monkeypatch):
    monkeypatch.setattr(labels, "MAX_LABELS", 1000)
    monkeypatch.setattr(strata, "MAX_FRUITLESS_SECONDS", 0.5)
    with pytest.raises(gridplan.GridplanError, match=r"difficulty 11.*1,000 partial plans"):
        take(1, difficulty=11, recipe=too_hard)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize("jobs", [0, 2])
def test_ctrl_c_stops_a_level_that_is_too_hard(too_hard, jobs):
    program = (
        "import signal, sys, gridplan_builder\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"rows = gridplan_builder.stream(difficulty=11, recipe=sys.argv[1], jobs={jobs})\n"
        "print(flush=True)\n"
        "next(rows)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, too_hard], **pipes) as child:
        child.stdout.readline()
        time.sleep(3)
        child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
