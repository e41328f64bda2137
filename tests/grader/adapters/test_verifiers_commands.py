"""Real rollouts through verifiers 0.4's own commands and its worker pool."""

import asyncio
import json
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from tests.support import docs
from tests.support.building import built, manifest_of, run
from tests.support.chat_server import Reply, chat_server
from tests.support.rollouts import (
    bare_rubric,
    command,
    eval_words,
    files_holding,
    first_rows,
    needs_current,
    prompt_of,
    rewards_of,
    script,
    solved,
    through_a_pool,
    traces_in,
    vf_eval,
)

pytestmark = needs_current
ROWS = first_rows(8)


@pytest.fixture(autouse=True)
def _quick(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gridplan._driver.retries.FIRST_WAIT_SECONDS", 0.01)


@pytest.mark.slow
def test_the_installed_command_scores_a_built_dataset_and_shows_its_digest(tmp_path):
    folder = built(tmp_path / "gridplan", train=8, dev=4, seed=5)
    digest = manifest_of(folder)["subsets"]["route"]["dev"]["digest"]
    with chat_server(script(first_rows(4, dataset=folder), "no idea")) as server:
        words = [*eval_words(server.url, tmp_path / "run"), "--env.taskset.dataset", "gridplan"]
        done = run([Path(sys.executable).with_name("vf-eval"), *words], {"COLUMNS": "400"})
    assert done.returncode == 0, done.stderr
    traces = traces_in(tmp_path / "run")
    assert rewards_of(traces) == [0, 1, 1, 1]
    origins = {(t["task"]["data"]["dataset"], t["task"]["data"]["digest"]) for t in traces}
    assert origins == {(str(folder), digest)}
    assert digest in done.stdout + done.stderr
    log = (tmp_path / "run/logs/latest/eval.log").read_text()
    assert f"route/dev of {folder}, digest {digest}" in log


@pytest.mark.slow
def test_the_raw_reply_is_graded_and_the_null_harness_agrees(tmp_path, monkeypatch):
    async def with_this_python(runtime, source, *_, **__):
        """The program's packages are all verifiers' own, so nothing need be downloaded."""
        # Another rollout's process may already be reading the file.
        if not (tmp_path / "program.py").exists():
            (tmp_path / "program.py").write_text(source)
        return [sys.executable, str(tmp_path / "program.py")]

    monkeypatch.setattr("verifiers.v1.Runtime.prepare_uv_script", with_this_python)
    replies = [ROWS[0]["answer"] + "\n", ROWS[1]["answer"], Reply(None, solved(ROWS[2]), "length")]
    with chat_server(script(ROWS, *replies)) as server:
        ours = vf_eval(server.url, tmp_path / "ours", "-n", 3)
        words = ["--env.agent.harness.id", "null", "--env.agent.timeout.rollout", 600]
        null = vf_eval(server.url, tmp_path / "null", "-n", 3, *words)
    assert rewards_of(ours) == rewards_of(null) == [0, 1, 0]
    assert [t["metrics"] for t in ours] == [t["metrics"] for t in null]
    assert [t["info"]["verdict"] for t in ours] == ["malformed", "solved", "no_answer"]
    assert {t["agent"]["config"]["harness"]["id"] for t in null} == {"null"}
    grade = gridplan.grade(ROWS[1], replies[1])
    assert ours[1]["metrics"] == {"success": 1, "quality": 1, **grade.metrics}
    sent = Counter(json.dumps(body["messages"], sort_keys=True) for _, body in server.requests)
    assert sent == {json.dumps(row["prompt"], sort_keys=True): 2 for row in ROWS[:3]}


def test_a_system_prompt_goes_before_the_task(tmp_path):
    (tmp_path / "system.txt").write_text("Be brief.")
    with chat_server("U") as server:
        vf_eval(server.url, tmp_path / "run", "-n", 1, "--env.taskset.system-prompt", "system.txt")
    first = {"role": "system", "content": "Be brief."}
    assert server.requests[0][1]["messages"] == [first, *ROWS[0]["prompt"]]


@pytest.mark.parametrize(
    ("statuses", "calls", "reward"),
    [([429, 503], 3, 1), ([500] * 9, 4, None), ([400], 1, None), ([401], 1, None)],
)
def test_retries_are_bounded_and_a_provider_error_is_no_zero(tmp_path, statuses, calls, reward):
    replies = iter([*(Reply(status=status) for status in statuses), solved(ROWS[0])])
    with chat_server(lambda prompt: next(replies)) as server:
        (trace,) = vf_eval(server.url, tmp_path / "run", "-n", 1)
    assert (len(server.requests), rewards_of([trace])) == (calls, [reward])
    assert trace["ok"] == bool(trace["metrics"]) == (reward is not None)
    assert [error["type"] for error in trace["errors"]] == ["ProviderError"] * (reward is None)


def test_a_key_that_the_provider_quotes_is_not_in_the_traces(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPLAN_TEST_KEY", "the-wrong-key")
    with chat_server("U", key="the-right-key") as server:
        (trace,) = vf_eval(server.url, tmp_path / "run", "-n", 1)
    assert "Incorrect API key provided: [the API key]" in trace["errors"][0]["message"]
    assert "traces.jsonl" not in files_holding("the-wrong-key", tmp_path)


@pytest.mark.slow
def test_resume_reruns_errors_and_timeouts_and_keeps_wrong_answers(tmp_path):
    words = ["-n", 4, "--env.agent.timeout.rollout", 5]
    with chat_server(script(ROWS, Reply(status=400), Reply(delay=600), "no idea")) as server:
        before = vf_eval(server.url, tmp_path / "run", *words)
        server.answer, server.requests = script(ROWS), []
        after = vf_eval(server.url, tmp_path / "run", *words, "--resume")
    assert [t["stop_condition"] for t in before[:2]] == ["provider_error", "agent_timeout"]
    asked = {body["messages"][0]["content"] for _, body in server.requests}
    assert asked == set(map(prompt_of, ROWS[:2]))
    assert rewards_of(after) == [1, 1, 0, 1]


def test_resume_refuses_a_rebuilt_dataset_and_replay_needs_none(tmp_path):
    folder, out = built(tmp_path / "data", train=8, dev=4), tmp_path / "run"
    with chat_server(script(first_rows(4, dataset=folder), "U ")) as server:
        before = vf_eval(server.url, out, "--env.taskset.dataset", folder)
        built(folder, train=8, dev=4, seed=1)
        with pytest.raises(SystemExit, match="requires the exact config"):
            vf_eval(server.url, out, "--env.taskset.dataset", folder, "--resume")
        with pytest.raises(gridplan.DatasetError, match="asks for digest"):
            command("vf-eval", "@", out / "configs/resolved/eval.json", "--resume")
    assert traces_in(out) == before
    shutil.rmtree(folder)
    command("vf-replay", out, "--no-rich", "-o", tmp_path / "again")
    assert rewards_of(traces_in(tmp_path / "again")) == rewards_of(before) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "subset", [it for it in open_dataset().manifest["subsets"] if it != "play"]
)
@pytest.mark.parametrize("reward", ["quality", "rubric"])
def test_each_subset_gives_the_chosen_reward(tmp_path, subset, reward):
    rows = first_rows(4, subset)
    # The last two get the first task's answer. On the third Carcassonne board it is a fair move.
    replies = [solved(row) for row in (rows[0], rows[1], rows[0], rows[0])]
    right = [bare_rubric(subset, row) if reward == "rubric" else 1 for row in rows[:2]]
    wrong = {
        ("geo", "rubric"): [0.1 / 0.9] * 2,
        ("ladder", "rubric"): [0.05 / 0.9, 0.05],
        ("carcassonne", "quality"): [0.1 + 0.9 / 2, 0],
        ("carcassonne", "rubric"): [0.35 + 0.3 / 2 + 0.15, 0.15],
    }.get((subset, reward), [0, 0])
    words = ["-n", 4, "--env.taskset.subset", subset, "--env.taskset.reward", reward]
    with chat_server(script(rows, *replies)) as server:
        traces = vf_eval(server.url, tmp_path / "run", *words)
    assert {name for trace in traces for name in trace["rewards"]} == {reward}
    assert rewards_of(traces) == pytest.approx([*right, *wrong])


@pytest.mark.parametrize(("limits", "turns"), [({}, 1), ({"max_turns": 2}, 2)])
def test_a_second_turn_needs_a_higher_limit_and_the_last_reply_counts(limits, turns):
    import verifiers.v1 as vf

    task = next(iter(gridplan.load_environment().taskset))

    async def converse(url):
        client = {"type": "eval", "base_url": url, "api_key_var": "GRIDPLAN_TEST_KEY"}
        settings = {"model": "test", "client": client, **limits}
        config = vf.resolve_env_config({"taskset": {"id": "gridplan"}, "agent": settings})
        async with vf.make_agent(config.agent) as agent, agent.interaction(task) as exchange:
            await exchange.turn()
            await exchange.turn("Try again.")
        return exchange.trace

    with chat_server(lambda text: solved(ROWS[0]) if text == "Try again." else "U") as server:
        trace = asyncio.run(converse(server.url))
    assert (trace.ok, trace.num_turns, trace.reward) == (True, turns, turns - 1)


def test_validate_fails_a_reference_answer_that_does_not_succeed():
    task = next(iter(gridplan.load_environment().taskset))
    assert asyncio.run(task.validate(None)) is True
    assert asyncio.run(task.with_data(answer=task.data.answer[:-1]).validate(None)) is False


def test_the_manual_s_commands_run(tmp_path):
    with chat_server(script(first_rows(20), Reply(status=400))) as server:
        for line in docs.commands("verifiers.md"):
            command(*shlex.split(line.replace("http://127.0.0.1:8000/v1", server.url)))
            server.answer = script(first_rows(20))
    (summary,) = tmp_path.glob("outputs/*validate*/summary.json")
    assert json.loads(summary.read_text())["outcomes"]["valid"] == 20
    (replayed,) = tmp_path.glob("outputs/*replay/*")
    rewards = [trace["rewards"] for trace in traces_in(replayed)]
    assert rewards == [{"quality": {"score": 1, "weight": 1}}] * 20


@pytest.mark.slow
def test_pool_workers_grade_tasks_without_the_dataset(tmp_path):
    folder = built(tmp_path / "data", train=8, dev=8)
    env = gridplan.load_environment(dataset=folder, reward="quality")
    tasks, answer = list(env.taskset), script(first_rows(8, dataset=folder), "no idea")
    shutil.rmtree(folder)

    with chat_server(answer) as server:
        episodes = asyncio.run(through_a_pool(env, tasks, server.url))
    traces = [episode.traces[0] for episode in episodes]
    assert [trace.rewards["quality"].score for trace in traces] == [0] + [1] * 7
    assert {trace.task.data.digest for trace in traces} == {env.config.taskset.digest}
