"""Adaptive runs, budgets of tokens, and extending a run in its folder."""

import json
from collections import Counter
from pathlib import Path
from random import Random
from statistics import median

import pytest

from benchmarks.adaptive import Model, adaptively, covers
from gridplan._grading.grading import read_task
from gridplan_builder._tasks.rows import fingerprint_of, share_of
from gridplan_cli import _terminal
from gridplan_cli._evaluation.steering import Steering
from tests.support.levelled import levelled_server
from tests.support.reporting import dev_rows, printed

CHEAP = "--adaptive", "--tier", "route", "--tier", "rescue", "--difficulty", "1-6"


def tasks_of(folder):
    lines = map(json.loads, Path(folder, "traces.jsonl").read_bytes().splitlines())
    return [line["task"]["data"] | {"id": line["task"]["key"]} for line in lines]


def asked(server):
    return [body["messages"][-1]["content"] for _, body in server.requests]


def test_it_finds_the_level_on_fresh_dev_tasks_and_reports_no_mean(evaluate):
    with levelled_server(3.5) as server:
        status, report, _ = evaluate(*CHEAP, "--precision", 0.4, "--out", "a", url=server.url)
    low, high = report["level"]["interval"]
    assert (status, report["stopped"]) == (0, "precision") and high - low <= 0.8 + 1e-9
    assert report["level"]["level"] == pytest.approx(3.5, abs=0.7)
    assert report["success"] is report["tiers"]["route"]["success"] is None
    assert 0 < report["tiers"]["route"]["difficulties"]["4"]["success"] < 1
    assert 7 < report["scale"]["route"]["beam of 10"]["level"] < 9
    tasks = tasks_of("a")
    assert {share_of(fingerprint_of(it["kind"], read_task(it).problem)) for it in tasks} == {"dev"}
    assert len({it["id"] for it in tasks}) == len(tasks) and tasks[0]["difficulty"] == 1
    assert sum(it["difficulty"] in (3, 4) for it in tasks) > 0.6 * len(tasks)


def test_a_finer_precision_extends_a_run_and_pays_for_no_reply_twice(evaluate):
    with levelled_server(3.5) as server:
        first = evaluate(*CHEAP, "--precision", 0.7, "--out", "a", url=server.url)[1]
        again = evaluate(*CHEAP, "--precision", 0.7, "--out", "a", url=server.url)[1]
        finer = evaluate(*CHEAP, "--precision", 0.25, "--out", "a", url=server.url)[1]
        status, _, said = evaluate(*CHEAP, "--seed", 1, "--out", "a", url=server.url)
    assert first["graded"] == again["graded"] < finer["graded"] == len(set(asked(server)))
    assert len(server.requests) == finer["graded"] and status == 1 and "--seed" in said


def test_an_interrupted_run_shows_a_range_and_then_makes_what_it_lacks(evaluate, capsys):
    with levelled_server(3.5) as server:
        whole = evaluate(*CHEAP, "-n", 40, "--out", "a", url=server.url)[1]
        lines = Path("a/traces.jsonl").read_bytes().splitlines(keepends=True)
        Path("a/traces.jsonl").write_bytes(b"".join(lines[:-10]))
        cut = json.loads(printed(capsys, "report", "a", "--json"))
        resumed = evaluate(*CHEAP, "-n", 40, "--out", "a", url=server.url)[1]
    assert (whole["stopped"], cut["pending"], cut["level"]["level"]) == ("limit", 10, None)
    assert resumed["level"] == whole["level"] and len(server.requests) == 50


@pytest.mark.parametrize(("level", "side"), [(12, "above"), (-4, "below")])
def test_it_stops_where_the_level_is_beyond_the_ladder(evaluate, level, side):
    with levelled_server(level) as server:
        status, report, _ = evaluate(*CHEAP, url=server.url)
    assert (status, report["stopped"], report["level"]["beyond"]) == (0, side, side)
    assert report["graded"] < 100 and f"lies {side}" in report["notes"][0]


@pytest.mark.parametrize("words", [CHEAP, ("--subset", "ladder", "--difficulty", "1-6")])
def test_a_budget_caps_any_run_and_a_larger_one_extends_it(evaluate, words):
    with levelled_server(3.5, dev_rows("ladder")) as server:
        for budget in (100, 20_000, 40_000):
            chosen = *words, "--token-budget", budget, "--out", "a"
            status, report, _ = evaluate(*chosen, url=server.url)
            assert (status, report["stopped"]) == (0, "budget")
            assert report["graded"] == 1 or 0.9 * budget < report["tokens"]["completion"] <= budget
    assert len(set(asked(server))) == len(server.requests) > 30


def test_a_fixed_run_grows_by_tasks_levels_and_rollouts(evaluate):
    route = "--subset", "ladder", "--tier", "route", "--out", "a"
    steps = [("1-2", "-n", 4), ("1-2",), ("3-4",), ("1-4", "-r", 2)]
    with levelled_server(3, dev_rows("ladder")) as server:
        reports = [evaluate(*route, "--difficulty", *it, url=server.url)[1] for it in steps]
    assert [(it["graded"], it["pending"]) for it in reports] == [(4, 0), (16, 0), (32, 0), (64, 0)]
    assert set(Counter(asked(server)).values()) == {2}


def test_one_report_says_which_of_two_models_is_better(evaluate, capsys):
    for name, level in (("a", 2.8), ("b", 4.2)):
        with levelled_server(level, name=name) as server:
            evaluate(*CHEAP, "--precision", 0.5, "-c", 1, "--out", name, url=server.url)
    lines = printed(capsys, "report", "a", "b", "--html", "page.html").splitlines()
    assert lines[0].startswith("B is better: B - A is +1.") and "levels (95% interval +" in lines[0]
    assert lines[1:3] == ["A: test (a)", "B: test (b)"] and len(lines) <= 24
    first, second = ([it["id"] for it in tasks_of(name) if it["difficulty"] == 3] for name in "ab")
    assert len(set(first) & set(second)) > 0.8 * min(len(first), len(second))
    for form in (["--full"], ["--table", "markdown"], ["--table", "latex"]):
        assert "B is better" in printed(capsys, "report", "a", "b", *form)


def test_a_fixed_run_is_compared_by_level_and_runs_on_other_tasks_pool(evaluate, capsys):
    with levelled_server(3.5, dev_rows("ladder")) as server:
        evaluate(*CHEAP, "--precision", 0.5, "-c", 1, "--out", "a", url=server.url)
        for name, levels in (("low", "1-3"), ("high", "4-6")):
            words = "--subset", "ladder", "--difficulty", levels, "--temperature", 1, "--out", name
            evaluate(*words, url=server.url)
    report = json.loads(printed(capsys, "report", "a", "low", "high", "--json"))
    [pair], whole = report["comparisons"], report["table"]["rows"][0]
    assert pair["difference"] is None and pair["level_interval"][0] < 0 < pair["level_interval"][1]
    assert whole["figures"][0] is None and whole["figures"][1]["tasks"] == 240


def test_held_out_tasks_need_the_secret_and_stay_off_the_page(evaluate, monkeypatch):
    words = *CHEAP, "--split", "test", "--baseline", "solver", "-n", 6, "--out", "a"
    assert "needs a secret" in evaluate(*words)[2]
    monkeypatch.setenv("GRIDPLAN_HELDOUT_SECRET", "s" * 32)
    assert evaluate(*words, "--html", "page.html")[0] == 0
    tasks = tasks_of("a")
    assert {share_of(fingerprint_of(it["kind"], read_task(it).problem)) for it in tasks} == {"test"}
    assert tasks[0]["id"] not in Path("page.html").read_text(encoding="utf-8")


def test_of_the_episodes_only_fog_has_a_level_to_find(evaluate):
    _, report, _ = evaluate("--adaptive", "--subset", "play", "--baseline", "solver", "-n", 12)
    assert list(report["tiers"]) == ["fog"] and report["level"]["subset"] == "play"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--adaptive", "--subset", "geo"], "geo has none"),
        (["--adaptive", "--subset", "play", "--tier", "game"], "games of chance"),
        (["--adaptive", "--tier", "tours"], "no tier 'tours'"),
        (["--adaptive", "--split", "train"], "not train"),
        (["--adaptive", "-r", 2], "neither -r"),
        (["--adaptive", "--view", "image", "--tier", "route"], "difficulty 10"),
        (["--precision", 0.3], "are for --adaptive"),
    ],
)
def test_a_bad_choice_is_named_before_any_run(evaluate, words, cause):
    status, _, said = evaluate("--baseline", "solver", *words)
    assert status == 1 and cause in said and not Path("runs").exists()


def test_without_a_terminal_progress_is_plain_lines_with_a_forecast(evaluate, monkeypatch):
    monkeypatch.setattr(_terminal, "PLAIN_SECONDS", 0)
    with levelled_server(3.5) as server:
        said = evaluate(*CHEAP, "-n", 80, url=server.url)[2]
    last = said.splitlines()[-1]
    assert "\r" not in said and last.startswith("80 rollouts: level ") and "tokens of about" in last


def test_a_result_counts_only_after_every_earlier_task_has_one():
    steering = Steering({"a": range(1, 11)}, 0.25)
    slow, quick = (steering.start(("a", 1)) for _ in range(2))
    steering.finish(quick, True)
    assert steering.counts == {}
    steering.finish(slow, False)
    assert steering.counts == {("a", 1): (2, 1)}


def test_each_tier_is_tried_near_its_own_level_and_the_overall_one():
    levels, rng = {"a": 3, "b": 5.5, "c": 8}, Random(0)
    steering, tried = Steering(dict.fromkeys(levels, range(1, 11)), 0.3), []
    while cell := steering.next_cell():
        steering.finish(steering.start(cell), Model(levels[cell[0]]).solves(cell[1], rng))
        tried.append(cell)
    for tier, level in levels.items():
        assert sum(own == tier and abs(at - level) <= 1 for own, at in tried) >= 30
    assert median(at for _, at in tried) in (5, 6)


@pytest.mark.slow
def test_simulated_intervals_cover_the_truth_at_a_fraction_of_the_tokens():
    rng = Random(1)
    models = [Model(rng.uniform(5.5, 6.5), ceiling) for ceiling in (1, 0.8) for _ in range(25)]
    runs = [adaptively(model, rng, 0.55) for model in models]
    assert sum(covers(it, counts) for it, (counts, _) in zip(models, runs, strict=True)) >= 43
    assert sum(tokens for _, tokens in runs) / len(runs) < 0.4
