"""Episodes through verifiers v1 and TRL, and the adapters that refuse them."""

import asyncio
import inspect
import json
from collections import Counter
from itertools import islice

import pytest

import gridplan
from gridplan.trainers import TRLEnvironment, TRLReward, compute_score, write_verl_parquet
from gridplan_builder import Curriculum, stream
from gridplan_cli import main
from tests.support.chat_server import chat_server
from tests.support.playing import (
    expected_verdicts,
    fated_server,
    four_fates,
    play_rows,
    played,
    replies_of,
)
from tests.support.rollouts import (
    command,
    first_rows,
    hard_endings,
    needs_current,
    rewards_of,
    through_a_pool,
    traces_in,
    vf_eval,
)

ROWS = play_rows(4, 4)[:4]
CHOSEN = "--env.taskset.subset", "play", "--env.taskset.difficulty", "[4,4]", "-n", 4


@pytest.fixture(autouse=True)
def _here(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@needs_current
def test_vf_eval_agrees_with_the_grader_and_with_the_report(tmp_path, capsys):
    with chat_server(**fated_server(ROWS)) as server:
        traces = vf_eval(server.url, tmp_path / "run", *CHOSEN)
    verdicts = expected_verdicts(ROWS)
    assert [trace["info"]["verdict"] for trace in traces] == verdicts
    assert rewards_of(traces) == [each == "solved" for each in verdicts]
    for row, trace in zip(ROWS, traces, strict=True):
        metrics = played(row, four_fates(ROWS)[row["id"]]).grade().metrics
        assert trace["ok"] and metrics.items() <= trace["metrics"].items()
    capsys.readouterr()
    assert main(["report", "run", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["graded"], report["verdicts"]["overflow"], len(report["notes"])) == (4, 1, 1)
    assert "maximum context length is 4096" in report["notes"][0]


@needs_current
def test_vf_replay_grades_a_run_of_gridplan_eval_alike(tmp_path):
    with chat_server(**fated_server(ROWS)) as server:
        words = ["--subset", "play", "--difficulty", "4", "-n", "4", "--out", "run"]
        assert main(["eval", "--model", "test", "--base-url", server.url, *words]) == 0
    command("vf-replay", "run", "--no-rich", "-o", tmp_path / "again")
    again = traces_in(tmp_path / "again")
    assert [trace["info"]["verdict"] for trace in again] == expected_verdicts(ROWS)
    assert rewards_of(again) == rewards_of(traces_in(tmp_path / "run"))


@pytest.mark.slow
@needs_current
def test_the_env_server_plays_episodes():
    env = gridplan.load_environment(subset="play", difficulty=4)
    with chat_server(**fated_server(ROWS)) as server:
        episodes = asyncio.run(through_a_pool(env, list(islice(env.taskset, 4)), server.url))
    assert [each.traces[0].info["verdict"] for each in episodes] == expected_verdicts(ROWS)


@needs_current
def test_an_env_of_one_turn_is_refused_and_not_scored(tmp_path):
    local = "--env.id", "best-of-n", "--env.agent.runtime.type", "subprocess"
    with chat_server("<answer>U</answer>") as server:
        traces = vf_eval(server.url, tmp_path / "run", *CHOSEN[:-1], 1, *local)
    assert traces and not any(trace["ok"] for trace in traces)
    assert "plays one turn" in traces[0]["errors"][0]["message"]


def test_trl_plays_through_one_tool_and_an_instance_can_be_used_again():
    environment = TRLEnvironment()
    public = [n for n, _ in inspect.getmembers(environment, inspect.ismethod) if n[0] != "_"]
    assert public == ["reset", "submit"]
    for row in ROWS:
        columns = {name: [value] for name, value in row.items()} | {"environments": [environment]}
        assert "`submit`" in environment.reset(**row)
        assert TRLReward()([[]], **columns) == [0]
        answers = [json.loads(it) if it[0] == "{" else it for it in json.loads(row["answer"])]
        *seen, last = map(environment.submit, answers)
        assert seen == [it["content"] for it in played(row, replies_of(row)).messages[2::2]]
        assert last == environment.submit("U") and "over" in last
        assert TRLReward()([[]], **columns) == [1]


def test_trainers_of_one_turn_refuse(tmp_path):
    with pytest.raises(gridplan.TaskError, match="environment_factory=TRLEnvironment"):
        TRLReward()(["U"], **{name: [value] for name, value in ROWS[0].items()})
    with pytest.raises(gridplan.TaskError, match="plays one turn"):
        write_verl_parquet(tmp_path / "play.parquet", "play")
    with pytest.raises(gridplan.TaskError, match="plays one turn"):
        compute_score("gridplan/play", "U", json.dumps(ROWS[0]))
    assert not any(tmp_path.iterdir())


def test_the_stream_and_the_curriculum_serve_episodes():
    curriculum = Curriculum("play")
    for row in (*islice(stream("play", difficulty=(1, 5)), 10), *islice(curriculum, 60)):
        assert played(row, replies_of(row)).grade().success == (int(row["optimum"]) > 0)
    for row in islice(curriculum, 60):
        curriculum.observe(row, 1, rollouts=8)
    assert min(curriculum.levels.values()) > 1 and list(curriculum.levels) == ["fog", "game"]


@needs_current
@pytest.mark.parametrize("runner", ["vf-eval", "gridplan"])
def test_verifiers_its_replay_and_the_report_give_each_ending_its_outcome(runner, tmp_path, capsys):
    answer, outcomes = hard_endings(first_rows(8))
    with chat_server(answer) as server:
        if runner == "vf-eval":
            vf_eval(server.url, tmp_path / "run", "-n", 8)
        else:
            main(["eval", "--model", "test", "--base-url", server.url, "-n", "8", "--out", "run"])
    command("vf-replay", "run", "--no-rich", "-o", tmp_path / "again")
    for folder in ("run", "again"):
        traces = traces_in(tmp_path / folder)
        assert [trace["info"].get("outcome") for trace in traces] == outcomes
        assert rewards_of(traces) == [each == "solved" for each in outcomes]
        capsys.readouterr()
        assert main(["report", folder, "--json"]) == 0
        assert +Counter(json.loads(capsys.readouterr().out)["outcomes"]) == Counter(outcomes)


@needs_current
def test_verifiers_stores_no_key_that_a_reply_echoes(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPLAN_TEST_KEY", "sk-of-the-user")
    with chat_server("You sent sk-of-the-user") as server:
        [trace] = vf_eval(server.url, tmp_path / "run", "-n", 1)
    assert "You sent" in str(trace) and "sk-of-the-user" not in str(trace)
