"""`gridplan eval`."""

import json
import shlex
import signal
import subprocess
import sys
import threading
from collections import defaultdict

import pytest
from filelock import FileLock

from gridplan._data.dataset import open_dataset
from gridplan._data.paths import replacing
from gridplan_builder._tasks.baselines import POLICIES
from gridplan_cli import main
from gridplan_cli._commands.eval_command import BASELINES
from tests.support import docs
from tests.support.building import GRIDPLAN, built, contents
from tests.support.chat_server import Reply, chat_server
from tests.support.evaluating import KEY, figures
from tests.support.rollouts import (
    command,
    files_holding,
    first_rows,
    needs_current,
    prompt_of,
    rewards_of,
    script,
    solved,
    traces_in,
)

ROWS = first_rows(20)


def test_a_run_passes_on_its_options_and_only_the_user_s_key(evaluate, tmp_path, monkeypatch):
    for name in ("PRIME_API_KEY", "PRIME_TEAM_ID", "PRIME_INFERENCE_URL"):
        monkeypatch.setenv(name, "of-prime")
    sampling = ["--temperature", 0, "--max-tokens", 50, "--sampling", '{"top_k": 5}']
    with chat_server(script(ROWS, "no idea"), key=KEY) as server:
        status, report, err = evaluate("-n", 4, "-r", 2, "-c", 3, *sampling, url=server.url)
    assert (status, figures(report)) == (0, (8, 0.75, 0))
    assert open_dataset().entry("route", "dev")["digest"] in err
    assert "of-prime" not in str(server.requests)
    for _, body in server.requests:
        del body["messages"]
        assert (body.pop("stream"), body.pop("stream_options")) == (True, {"include_usage": True})
        assert body == {"model": "test", "temperature": 0, "max_tokens": 50, "top_k": 5}
    (out,) = (tmp_path / "runs").iterdir()
    config = json.loads((out / "configs/resolved/eval.json").read_text())
    assert (config["push"], config["max_concurrent"]) == (False, 3)
    assert files_holding(KEY, tmp_path) == []
    assert main(["report", str(out)]) == 0


@pytest.mark.parametrize("subset", open_dataset().manifest["subsets"])
def test_the_solver_succeeds_on_every_subset(evaluate, subset):
    status, report, _ = evaluate("--baseline", "solver", "--subset", subset, "-n", 6)
    assert (status, figures(report)) == (0, (6, 1, 0))


def test_random_rollouts_differ_and_pass_by_a_proxy(evaluate, tmp_path, monkeypatch, closed_url):
    assert set(BASELINES) == set(POLICIES)
    monkeypatch.setenv("http_proxy", closed_url)
    monkeypatch.setenv("no_proxy", "")
    assert evaluate("--baseline", "random", "-n", 3, "-r", 4, "--out", "None")[0] == 0
    replies = defaultdict(set)
    for trace in traces_in(tmp_path / "None"):
        replies[trace["task"]["key"]].add(trace["nodes"][-1]["message"]["content"])
    assert [len(each) > 1 for each in replies.values()] == [True] * 3


def test_an_unreachable_server_fails_before_anything_is_written(evaluate, tmp_path, closed_url):
    status, report, err = evaluate(url=closed_url)
    assert (status, report, list(tmp_path.iterdir())) == (1, None, [])
    assert f"cannot reach {closed_url}" in err


def test_a_refused_key_fails_before_anything_is_written(evaluate, tmp_path):
    with chat_server("U", key="another") as server:
        status, report, err = evaluate(url=server.url)
    assert (status, report, list(tmp_path.iterdir())) == (1, None, [])
    assert "refused the key in OPENAI_API_KEY" in err
    assert KEY not in err


def test_a_server_that_fails_every_call_ends_the_run_early(evaluate, tmp_path):
    with chat_server(Reply(f"{KEY} has expired", status=401)) as server:
        status, _, err = evaluate("--split", "train", "-c", 2, url=server.url)
    assert status == 1
    assert 16 <= len(server.requests) < 1024
    assert "refused the key" in err
    assert "failed in a row" in err
    assert "with --out runs/" in err
    assert KEY not in err
    assert files_holding(KEY, tmp_path) == []
    assert {"traces.jsonl", "eval.log"} <= set(files_holding("has expired", tmp_path))


def test_errors_and_timeouts_stand_apart_and_are_run_again(evaluate, tmp_path):
    words = ["-n", 5, "--out", "run"]
    with chat_server(script(ROWS, Reply(status=500), Reply(delay=600), "no idea")) as server:
        status, report, err = evaluate(*words, "--timeout", 5, "--retries", 1, url=server.url)
        assert (status, figures(report)) == (1, (3, pytest.approx(2 / 3), 2))
        assert len(server.requests) == 6
        assert "1 of 5 rollouts failed" in err
        assert "1 of 5 rollouts timed out after 5 s" in err
        assert "To resume, run the same command again" in err
        server.answer, server.requests = script(ROWS), []
        with (tmp_path / "run/traces.jsonl").open("a") as file:
            file.write('{"id": "cut off')
        for flags in ([], ["--resume"]):
            status, report, _ = evaluate(*words, *flags, url=server.url)
            assert (status, figures(report), len(server.requests)) == (0, (5, 0.8, 0), 2)


def test_an_interrupted_run_resumes(evaluate, tmp_path):
    stalled, solve = threading.Event(), script(ROWS)

    def answer(prompt):
        if len(server.requests) == 4:
            stalled.set()
            return Reply(delay=600)
        return solve(prompt)

    with chat_server(answer) as server:
        words = ["--model", "test", "--base-url", server.url, "-n", "6", "-c", "1", "--out", "run"]
        with subprocess.Popen(
            [*GRIDPLAN, "eval", *words],
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background job hands down SIGINT as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            stalled.wait(300)
            process.send_signal(signal.SIGINT)
            err = process.communicate(timeout=300)[1]
        assert (process.returncode, "Traceback" in err, "To resume" in err) == (130, False, True)
        assert rewards_of(traces_in(tmp_path / "run")) == [1] * 3
        status, report, _ = evaluate(*words)
    assert (status, figures(report), len(server.requests)) == (0, (6, 1, 0), 7)


def test_runs_may_be_a_link_to_a_folder_that_is_yet_to_be_made(evaluate, tmp_path):
    (tmp_path / "runs").symlink_to(tmp_path / "scratch/runs")
    for _ in range(2):
        assert evaluate("--baseline", "solver", "-n", 1)[0] == 0
    assert len(list((tmp_path / "scratch/runs").iterdir())) == 2


def test_a_draft_that_a_killed_run_left_does_not_block_its_folder(evaluate, tmp_path):
    with replacing(tmp_path / "run/run.json") as draft:
        draft.write_text("{")
        assert evaluate("--baseline", "solver", "-n", 1, "--out", "run")[0] == 0


def test_a_folder_never_mixes_runs(evaluate, tmp_path):
    folder, out = built(tmp_path / "data", train=8, dev=4), tmp_path / "run"
    words = ["--dataset", "data", "--out", "run", "--baseline", "greedy"]
    assert evaluate(*words)[0] == 0
    before = contents(out)
    for change, message in [
        (["--baseline", "solver"], "baseline was 'greedy' and is now 'solver'"),
        (["--reward", "quality"], "reward was"),
        (["--out", "data"], "holds files but no run"),
        (["--out", "data/manifest.json"], "is a file"),
        (["--out", "new", "--resume"], "--resume needs"),
    ]:
        status, _, err = evaluate(*words, *change)
        assert (status, message in err) == (1, True), err
    with FileLock(out / ".lock"):
        assert "another process is running" in evaluate(*words)[2]
    built(folder, train=8, dev=4, seed=1)
    assert "digest was" in evaluate(*words)[2]
    assert contents(out) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "one of the arguments --model --baseline is required"),
        ("--model m", "--base-url like"),
        ("--model m --base-url 127.0.0.1:8000", "not a URL"),
        ("--model m --base-url http://me:secret@{host}", "no password"),
        ("--model m --base-url http://{host}?key=secret", "no query with a key"),
        ("--model m --base-url http://{host} --api-key-var secret", "the variable's name"),
        ("--model m --base-url http://{host} --api-key-var BROKEN_KEY", "a line break"),
        ("--baseline solver --temperature 1", "asks no model"),
        ("--baseline solver --subset maze", "no subset 'maze'"),
        ("--baseline solver --timeout nan", "not a number"),
        ("--baseline solver -n 0", "not a whole number"),
        ("--baseline solver --sampling [1]", "give a JSON object"),
        ("--baseline solver --sampling '{\"stream\": true}'", "sets stream itself"),
        ("--baseline solver --html .", "folder"),
        ("--baseline solver --rows rows.xlsx", "ends in .csv"),
        ("--baseline solver --subset geo --subset route --tier basic", "no tier 'basic'"),
        ("--baseline solver --subset all --tier trap --tier tuor", "no tier 'tuor'"),
        ("--baseline solver --system-prompt absent.txt", "absent.txt"),
    ],
)
def test_a_mistake_is_named(evaluate, tmp_path, monkeypatch, closed_url, words, message):
    monkeypatch.setenv("BROKEN_KEY", "secret\n")
    words = words.replace("{host}", closed_url.removeprefix("http://"))
    status, _, err = evaluate(*shlex.split(words))
    assert (status > 0, message in err, "secret" in err) == (True, True, False), err
    assert list(tmp_path.iterdir()) == []


def test_the_manual_s_commands_run(evaluate, tmp_path):
    with chat_server(script(ROWS)) as server:
        lines = [
            line.replace("http://127.0.0.1:8000/v1", server.url)
            for line in docs.commands("evaluating.md#running")
        ]
        results = [evaluate(*shlex.split(line)[2:]) for line in lines]
    assert [(status, report["graded"]) for status, report, _ in results] == [(0, 20), (0, 80)]
    assert 0 < results[0][1]["success"] < 1


def test_the_report_can_be_a_page(evaluate, tmp_path):
    assert evaluate("--baseline", "greedy", "-n", 2, "--html", "page.html")[0] == 0
    assert ROWS[0]["id"] in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_several_subsets_make_one_run_and_n_counts_for_each(evaluate):
    words = ["--baseline", "solver", "-n", 2, "--out", "run"]
    status, report, _ = evaluate(*words, "--subset", "geo", "--subset", "route")
    assert (status, report["success"]) == (0, 1)
    assert {name: own["graded"] for name, own in report["subsets"].items()} == {
        "route": 2,
        "geo": 2,
    }
    assert evaluate(*words, "--subset", "route", "--subset", "geo")[1]["graded"] == 4
    assert "subset was" in evaluate(*words, "--subset", "all")[2]


@pytest.mark.parametrize(
    ("words", "tiers"),
    [
        (
            "--tier terrain --tier trap",
            {"route": ["trap"], "geo": ["terrain"], "ladder": ["terrain"]},
        ),
        ("--difficulty 6 --tier rescue", {"ladder": ["rescue"]}),
    ],
)
def test_all_takes_the_subsets_that_have_such_tasks(evaluate, words, tiers):
    report = evaluate("--baseline", "greedy", "--subset", "all", "-n", 2, *words.split())[1]
    assert {name: list(own["tiers"]) for name, own in report["subsets"].items()} == tiers


@pytest.mark.parametrize("split", ["dev", "train"])
def test_a_system_prompt_and_examples_from_train_are_sent_and_recorded(evaluate, tmp_path, split):
    (tmp_path / "system.txt").write_text("Sois précis.\r\nBe brief.\r\n", "utf-16", newline="")
    rows, train = (
        first_rows(5, "geo", split),
        {prompt_of(r): r for r in first_rows(1024, "geo", "train")},
    )
    words = [
        "--subset",
        "geo",
        "--split",
        split,
        "-n",
        5,
        "--system-prompt",
        "system.txt",
        "--out",
        "run",
    ]
    with chat_server(script(rows)) as server:
        status, report, _ = evaluate(*words, "--few-shot", 2, url=server.url)
        assert "few_shot was 2 and is now 3" in evaluate(*words, "--few-shot", 3, url=server.url)[2]
    assert (status, report["success"]) == (0, 1)
    assert report["settings"] == {"system_prompt": "Sois précis.\nBe brief.", "few_shot": 2}
    for _, body in server.requests:
        system, *shots, own = body["messages"]
        [row] = (row for row in rows if prompt_of(row) == own["content"])
        assert (system["role"], len(shots)) == ("system", 4)
        for asked, answered in zip(shots[::2], shots[1::2], strict=True):
            example = train[asked["content"]]
            assert example["id"] != row["id"] and example["kind"] == row["kind"]
            assert answered == {"role": "assistant", "content": solved(example)}
    assert {len(trace["nodes"]) for trace in traces_in(tmp_path / "run")} == {7}


def test_examples_never_come_from_another_split(evaluate, tmp_path):
    built(tmp_path / "data", train=2, dev=8)
    status, _, err = evaluate("--baseline", "solver", "--dataset", "data", "--few-shot", 3)
    assert (status, "route/train, which offers 2" in err) == (1, True)


@needs_current
def test_vf_replay_gives_a_run_the_same_rewards(evaluate, tmp_path):
    rows = [*ROWS[:5], *first_rows(5, "geo")]
    replies = (
        f"Perhaps {solved(rows[0])}",
        f"Hm \ud800</think>{solved(rows[1])}",
        Reply(solved(rows[2]), reasoning="Hm", finish_reason="eos", usage={"prompt_tokens": 5}),
        Reply(status=400),
        Reply("Hm", finish_reason="length"),
        f"Hm</think>{solved(rows[5])}",
    )
    words = ["--subset", "route", "--subset", "geo", "-n", 5, "--thinking", "--few-shot", 1]
    with chat_server(script(rows, *replies)) as server:
        report = evaluate(*words, "--out", "run", url=server.url)[1]
    assert figures(report) == (9, 3 / 9, 1)
    command("vf-replay", tmp_path / "run", "--no-rich", "-o", tmp_path / "again")
    before, after = (
        {trace["id"]: rewards_of([trace]) for trace in traces_in(tmp_path / name)}
        for name in ("run", "again")
    )
    assert before == after and sum(each == [1] for each in after.values()) == 3


def test_a_run_imports_nothing_of_verifiers(tmp_path):
    check = "assert not {'verifiers', 'datasets'} & set(sys.modules)"
    code = f"import sys, gridplan_cli; assert gridplan_cli.main(sys.argv[1:]) == 0; {check}"
    with chat_server("U") as server:
        words = ["eval", "--model", "m", "--base-url", server.url, "-n", "1"]
        subprocess.run([sys.executable, "-c", code, *words], check=True, cwd=tmp_path)
