"""`gridplan report` on real runs of verifiers, and on runs made from a real trace."""

import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from collections import Counter
from functools import partial
from random import Random

import pytest

from gridplan import score
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import read_task, tagged
from gridplan_builder._kinds.route.baselines import random_moves
from gridplan_cli._reporting.measure import tally
from gridplan_cli._reporting.measure.tally import BoundedSample
from gridplan_cli._reporting.read import runs
from gridplan_cli._reporting.reports import Output, report_runs
from gridplan_cli._reporting.wording import percent
from tests.support.building import built, rows_of
from tests.support.docs import ROOT, blocks, commands
from tests.support.reporting import (
    STORED,
    WRONG,
    dev_rows,
    episode,
    figures,
    printed,
    refusal,
    right,
    run_of,
    stored_lines,
    write_run,
)

RUN = STORED / "v1-0.4.0"
OUTCOMES = {"solved": 5, "wrong_plan": 2, "format_failure": 1, "truncated": 1}
OUTCOMES |= {"timeout": 1, "provider_error": 2, "other_error": 0, "refused": 0, "overflow": 0}
VERDICTS = {"solved": 5, "incomplete": 1, "illegal": 1, "malformed": 1, "no_answer": 1}


def lines_as_run(folder, lines):
    (folder / "traces.jsonl").write_bytes(b"".join(lines))
    return folder


@pytest.mark.parametrize("name", ["v1-0.4.0", "v1-0.3.1", "classic-0.3.1", "replayed-0.4.0"])
def test_every_stored_run_gives_what_its_script_earned(name, capsys):
    report = figures(capsys, "report", STORED / name)
    assert (report["run"], report["model"]) == (str(STORED / name), "scripted")
    assert (report["graded"], report["errors"], report["tasks"]) == (9, 3, 5)
    assert report["success"] == report["reward"] == 5 / 9
    assert report["outcomes"] == OUTCOMES
    assert +Counter(report["verdicts"]) == VERDICTS
    assert report["pass_at_k"] == pytest.approx({"1": 3 / 5, "2": 3 / 4})
    assert (report["groups"], report["mixed_groups"]) == (4, 0.5)
    graded = {tier: it["graded"] for tier, it in report["tiers"].items()}
    assert graded == {"detour": 3, "direct": 2, "trap": 4}
    assert [it["success"] for it in report["difficulties"].values()] == [0.5, 0.5, 0.6]
    assert "no such route" in report["error_messages"][0]["message"]


def test_a_resumed_run_counts_each_rollout_once(capsys):
    report = figures(capsys, "report", STORED / "resumed-0.4.0")
    assert (report["graded"], report["errors"], report["success"]) == (12, 0, 8 / 12)


def test_the_text_gives_the_figures(capsys):
    text = printed(capsys, "report", RUN, "--full")
    assert "Success is anywhere from 41.7% to 66.7% (95% interval 14.4% to 90.9%" in text
    assert "with 9 replies to 5 tasks and 3 rollouts missing or ungraded" in text
    assert "55.6%" not in text.split("Baselines")[1]
    assert "50.0% of 4 groups" in text
    assert ["provider", "error", "2", "16.7%"] in [line.split()[:4] for line in text.splitlines()]


def test_by_default_a_report_is_one_screen_that_starts_with_the_result(evaluate, capsys):
    evaluate("--subset", "ladder", "--baseline", "greedy", "--out", "a")
    evaluate("--subset", "ladder", "--baseline", "random", "--out", "b")
    for names, start in (("a", "On ladder, the 50% level is"), ("ab", "A is better")):
        lines = printed(capsys, "report", *names).splitlines()
        assert lines[0].startswith(start) and len(lines) <= 24 and max(map(len, lines)) <= 100


def test_report_run_returns_what_it_prints(capsys):
    returned = report_runs([RUN], Output("json"))
    assert returned["outcomes"] == OUTCOMES
    assert returned == json.loads(capsys.readouterr().out)


def test_a_report_imports_neither_verifiers_nor_datasets():
    check = "assert not {'verifiers', 'datasets'} & set(sys.modules)"
    code = f"import sys, gridplan_cli; assert gridplan_cli.main(sys.argv[1:]) == 0; {check}"
    subprocess.run([sys.executable, "-c", code, "report", RUN], check=True, capture_output=True)


def test_a_run_is_named_by_its_folder_one_above_it_or_its_file(tmp_path, capsys):
    run = shutil.copytree(RUN, tmp_path / "outputs" / "one")
    for name in (run, tmp_path, run / "traces.jsonl"):
        assert figures(capsys, "report", name)["run"] == str(run)
    other = shutil.copytree(RUN, tmp_path / "outputs" / "two")
    assert f"several runs; name one of them:\n  {run}\n  {other}" in refusal(
        capsys, "report", tmp_path
    )


def test_what_is_not_a_run_is_refused(tmp_path, capsys):
    assert "there is no run at" in refusal(capsys, "report", tmp_path / "absent")
    assert "holds no traces.jsonl" in refusal(capsys, "report", tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no finished rollout"),
        (stored_lines()[0][:100], "no finished rollout"),
        (b"id,reply\na,b\n", "line 1: this is not a rollout in JSON"),
        (b"\xff\xfe\x00\n" + b"[" * 100_000 + b"\n", "line 1: this is not a rollout in JSON"),
        (b'{"id": "a", "reply": "b"}\n', "`gridplan grade`"),
        (b'{"traces": [3]}\n', "line 1: the record is not laid out"),
        (stored_lines()[0].replace(b'"task_id"', b'"question"'), "not one of gridplan's"),
        (stored_lines()[0].replace(b'"route-v1"', b'"route-v9"'), "line 1: row 'route-v1-"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_holds_no_run_of_gridplan_is_refused(content, cause, tmp_path, capsys):
    assert cause in refusal(capsys, "report", lines_as_run(tmp_path, [content]))


def test_an_endless_line_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(runs, "MAX_LINE_BYTES", 1000)
    assert "line 1: the line is over the limit" in refusal(capsys, "report", RUN)


def test_cut_and_damaged_lines_are_left_out_and_named(tmp_path, capsys):
    lines = stored_lines()
    lines[2], lines[-1] = lines[2][:500] + b"\n", lines[-1][:500] + "é".encode()[:1]
    report = figures(capsys, "report", lines_as_run(tmp_path, lines))
    assert report["rollouts"] == 10
    assert "cut off in line 12" in report["notes"][0]
    assert "1 damaged line, the first at line 3" in report["notes"][1]


def test_a_whole_last_line_needs_no_newline(tmp_path, capsys):
    run = lines_as_run(tmp_path, [b"".join(stored_lines()).rstrip()])
    assert figures(capsys, "report", run)["rollouts"] == 12


@pytest.mark.parametrize("name", ["v1-0.4.0", "v1-0.3.1"])
@pytest.mark.parametrize("done", [7, 12])
def test_an_unfinished_run_says_so(name, done, tmp_path, capsys):
    run = shutil.copytree(STORED / name, tmp_path / "run")
    run_of(run, [(row, WRONG) for row in dev_rows()[:6] * 2][:done])
    assert ("unfinished, with 7 of 12" in printed(capsys, "report", run)) == (done == 7)


def test_a_run_of_errors_has_no_score(tmp_path, capsys):
    run = lines_as_run(tmp_path, [line for line in stored_lines() if b'"sampled":true' not in line])
    report = figures(capsys, "report", run, "--html", tmp_path / "page.html")
    assert [report[key] for key in ("graded", "success", "interval", "errors")] == [
        0,
        None,
        None,
        3,
    ]
    assert "There is no score: 3 rollouts" in printed(capsys, "report", run)


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"stop_condition": "agent_timeout", "is_timeout": True}, "timeout"),
        ({"stop_condition": "scoring_timeout", "is_timeout": True}, "solved"),
        ({"calls": [{"finish_reason": "length"}]}, "truncated"),
        ({"ok": False, "errors": [{"type": "SandboxError", "message": "gone"}]}, "other_error"),
        ({"errors": [{"type": "ProviderError", "message": "retried"}]}, "solved"),
        ({"nodes": []}, "other_error"),
        ({"nodes": [{"sampled": True, "message": {"role": "assistant"}}]}, "format_failure"),
    ],
)
def test_how_a_trace_ended_decides_whether_it_is_graded(changes, outcome, tmp_path, capsys):
    row = dev_rows()[0]
    run = write_run(tmp_path, [episode(row, right(row), 1, **changes)])
    assert figures(capsys, "report", run)["outcomes"][outcome] == 1


def test_an_episode_may_hold_no_trace_or_several(tmp_path, capsys):
    row = dev_rows()[0]
    empty = episode(row, "", 1) | {"id": "empty", "traces": [], "ok": False, "is_timeout": True}
    double = episode(row, WRONG, 2)
    double["traces"] += episode(row, right(row), 3)["traces"]
    report = figures(capsys, "report", write_run(tmp_path, [empty, double]))
    assert (report["outcomes"]["timeout"], report["graded"], report["success"]) == (1, 2, 0.5)


def test_the_reply_is_believed_over_the_recorded_score(tmp_path, capsys):
    run = write_run(tmp_path, [episode(dev_rows()[0], WRONG, 1, metrics={"success": 1.0})])
    report = figures(capsys, "report", run)
    assert report["success"] == 0
    assert "differs on 1 reply" in report["notes"][0]


def test_groups_are_mixed_by_the_reward_of_the_run(tmp_path, capsys):
    rewards = [(0, 0.2), (0, 0.7), (1, 0.2), (1, 0.2), (2, 0.9)]
    episodes = [
        episode(dev_rows()[task], WRONG, n, rewards={"quality": {"score": score, "weight": 1}})
        for n, (task, score) in enumerate(rewards)
    ]
    report = figures(capsys, "report", write_run(tmp_path, episodes))
    assert (report["groups"], report["mixed_groups"], report["success"]) == (2, 0.5, 0)


def greedy_walker_arrives(row):
    """The baseline as the manual describes it, sharing no code with the builder's."""
    spec = json.loads(row["spec"])
    cells = {(r, c): mark for r, line in enumerate(spec["board"]) for c, mark in enumerate(line)}
    here, goal = (next(at for at in cells if cells[at] == mark) for mark in "SG")
    unvisited = {at for at in cells if cells[at] in ".G"}
    for _ in range(spec["max_moves"]):
        r, c = here
        around = [at for at in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)) if at in unvisited]
        if here == goal or not around:
            break
        here = min(around, key=lambda at: abs(at[0] - goal[0]) + abs(at[1] - goal[1]))
        unvisited.remove(here)
    return here == goal


def test_baselines_are_those_of_the_tasks_of_the_run(tmp_path, capsys):
    rows = dev_rows()
    report = figures(capsys, "report", run_of(tmp_path, [(row, WRONG) for row in rows + rows[:9]]))
    groups = [(report, rows)] + [
        (group, [row for row in rows if str(row[column]) == name])
        for key, column in (("tiers", "tier"), ("difficulties", "difficulty"))
        for name, group in report[key].items()
    ]
    for group, own in groups:
        guesses = (random_moves(read_task(row).problem, Random(row["id"])) for row in own)
        lucky = sum(map(score, own, map(tagged, guesses)))
        assert group["baselines"]["random"] == lucky / len(own)
        arrived = sum(map(greedy_walker_arrives, own))
        assert group["baselines"]["greedy walker"] == arrived / len(own)
    assert "best fixed string" in report["baselines"]
    assert "best fixed string" not in figures(capsys, "report", RUN)["baselines"]


@pytest.mark.parametrize("subset", sorted(open_dataset().manifest["subsets"].keys() - {"play"}))
def test_every_tier_of_one_turn_is_reported_and_drawn(subset, tmp_path, capsys):
    rows = list({row["tier"]: row for row in dev_rows(subset)}.values())
    pairs = [(row, reply) for row in rows for reply in (right(row), "I give up.")]
    page = tmp_path / "page.html"
    report = figures(capsys, "report", run_of(tmp_path, pairs, subset=subset), "--html", page)
    assert [tier["success"] for tier in report["tiers"].values()] == [0.5] * len(rows)
    assert page.read_text(encoding="utf-8").count('<div class="picture"><svg') == len(pairs)


def test_text_from_a_run_cannot_steer_the_terminal(tmp_path, capsys):
    hostile = "\x1b[2J\x9b\u202e\ud800\nSuccess"
    error = {"ok": False, "errors": [{"type": "ProviderError", "message": hostile}]}
    row, agent = dev_rows()[0] | {"tier": hostile}, {"config": {"model": hostile}}
    run = write_run(tmp_path, [episode(row, "", 1, agent=agent), episode(row, "", 2, **error)])
    lines = printed(capsys, "report", run).split("\n")
    assert all(map(str.isprintable, lines))
    assert sum(line.startswith("Success") for line in lines) == 1


def test_two_runs_are_paired_on_the_tasks_that_both_graded(tmp_path, capsys):
    rows = dev_rows()
    first = run_of(
        tmp_path / "a", [(r, right(r) if n < 10 else WRONG) for n, r in enumerate(rows[:50])]
    )
    second = run_of(
        tmp_path / "b", [(r, right(r)) for r in rows[4:40]] + [(r, WRONG) for r in rows[:5]]
    )
    report = figures(capsys, "report", first, second)
    assert (report["graded"], report["runs"][1]["graded"]) == (50, 41)
    [paired] = report["comparisons"]
    assert [paired[key] for key in ("tasks", "unpaired", "better", "worse")] == [40, 10, 30, 5]
    assert (paired["first"], paired["second"]) == ("A", "B")
    assert [each["success"] for each in report["table"]["rows"][0]["figures"]] == [0.25, 35.5 / 40]
    assert 0 < paired["interval"][0] < paired["difference"] == 25.5 / 40 < paired["interval"][1]
    assert sum(tier["tasks"] for tier in paired["tiers"].values()) == 40
    assert "B is better: B - A is +63.7 points" in printed(capsys, "report", first, second)
    assert "A is better" in printed(capsys, "report", second, first)
    assert "No clear difference" in printed(capsys, "report", first, first)


def test_runs_that_share_no_task_stand_side_by_side_with_no_difference(tmp_path, capsys):
    one, other = ([(row, WRONG)] for row in dev_rows()[:2])
    runs = [run_of(tmp_path / name, own) for name, own in (("a", one), ("b", other))]
    (runs[1] / "run.json").write_text('{"sampling": {"temperature": 1}}')
    report = figures(capsys, "report", *runs, "--html", tmp_path / "page.html")
    assert (report["comparisons"], report["table"]["shared"]) == ([], 0)
    assert "share 0 tasks" in printed(capsys, "report", *runs, "--full")


def test_the_page_never_overwrites_a_run(tmp_path, capsys):
    file = lines_as_run(tmp_path, stored_lines()) / "traces.jsonl"
    assert "would overwrite" in refusal(capsys, "report", tmp_path, "--html", file)
    assert "is a folder" in refusal(capsys, "report", tmp_path, "--html", tmp_path)
    assert file.read_bytes() == b"".join(stored_lines())


def test_the_manual_runs_and_names_every_key(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RUN, "runs/first")
    shutil.copytree(STORED / "resumed-0.4.0", "runs/second")
    page = "evaluating.md#reports"
    (tmp_path / "replies.csv").write_text(*blocks(page, "csv"), encoding="utf-8")
    *_, graded = (printed(capsys, *line.split()[1:]) for line in commands(page))
    assert json.loads(graded)["success"] == 1
    pair = figures(capsys, "report", "runs/first", "runs/second")
    manual = (ROOT / "docs" / "evaluating.md").read_text(encoding="utf-8")
    keys = [*json.loads(graded), *pair, *pair["comparisons"][0]]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.slow
@pytest.mark.parametrize("command", ["report", "grade"])
def test_memory_holds_a_few_counts_for_a_task_and_none_of_its_text(
    command, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(tally, "BASELINE_TASKS", 8)
    monkeypatch.setattr(tally, "GALLERY_CARDS", 8)
    # A file up to this size is held whole for a moment, to find its encoding.
    monkeypatch.setattr("gridplan_builder._files.text.MAX_DETECTED_BYTES", 2**16)
    dataset = built(tmp_path / "dataset", train=2500)
    rows = rows_of(dataset, split="train")

    def peak(count):
        pairs = [(row, f"{row['id']} {'and so on ' * 300}") for row in rows[:count]]
        if command == "report":
            words = [run_of(tmp_path / str(count), pairs)]
        else:
            words = [tmp_path / "replies.jsonl", "--dataset", dataset]
            lines = (json.dumps({"id": row["id"], "reply": reply}) for row, reply in pairs)
            words[0].write_text("\n".join(lines), encoding="utf-8")
        tracemalloc.start()
        try:
            assert figures(capsys, command, *words)["tasks"] == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, few, many = peak(1), peak(100), peak(2500)
    assert many - few < 2400 * 600


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no full device")
def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch, capsys):
    (tmp_path / "replies.csv").write_text(f"id,reply\n{dev_rows()[0]['id']},U\n")
    monkeypatch.setattr("tempfile.TemporaryFile", partial(open, "/dev/full", "r+b"))
    assert "set TMPDIR" in refusal(capsys, "grade", tmp_path / "replies.csv")


def test_a_sample_is_bounded_even_and_blind_to_order():
    def sampled(items, max_characters=10**6):
        sample = BoundedSample(12, max_characters)
        for stratum, number in items:
            sample.add(f"{stratum} {number}", (stratum, number), 10, stratum)
        return sample.items()

    items = [(name, n) for name, size in {"a": 900, "b": 50, "c": 2}.items() for n in range(size)]
    chosen = sampled(items)
    assert Counter(stratum for stratum, _ in chosen) == {"a": 5, "b": 5, "c": 2}
    assert sampled(Random(0).sample(items * 2, 2 * len(items))) == chosen
    assert sampled(items, max_characters=35) == chosen[:3]


def test_a_near_miss_is_not_rounded_to_all_or_none():
    shares = (0, 0.0002, 0.5, 0.9997, 1)
    assert list(map(percent, shares)) == ["0.0%", "0.02%", "50.0%", "99.97%", "100.0%"]
