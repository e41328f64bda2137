"""The taskset `gridplan-endless`."""

import asyncio
import tomllib
from itertools import islice

import pytest

from gridplan_builder import stream
from tests.support.chat_server import chat_server
from tests.support.docs import ROOT
from tests.support.reporting import figures
from tests.support.rollouts import (
    command,
    eval_words,
    needs_current,
    rewards_of,
    script,
    through_a_pool,
    traces_in,
)
from tests.support.viewing import seeing

pytestmark = needs_current


def test_vf_eval_runs_the_stream_and_the_run_reports_and_replays(tmp_path, capsys):
    rows = list(islice(stream(difficulty=(1, 2), seed=4, start=10**9), 4))
    chosen = [
        "--env.taskset.difficulty",
        "[1,2]",
        "--env.taskset.seed",
        4,
        "--env.taskset.start",
        10**9,
    ]
    with chat_server(script(rows, "no idea")) as server:
        words = eval_words(server.url, out := tmp_path / "run")[1:]
        command("vf-eval", "gridplan-endless", *words, "--no-rich", "-n", 4, *chosen)
    assert [trace["task"]["key"] for trace in traces_in(out)] == [row["id"] for row in rows]
    command("vf-replay", out, "--no-rich", "-o", tmp_path / "again")
    assert rewards_of(traces_in(out)) == rewards_of(traces_in(tmp_path / "again")) == [0, 1, 1, 1]
    capsys.readouterr()
    assert figures(capsys, "report", out)["success"] == 0.75


@pytest.mark.slow
def test_the_env_server_serves_the_stream_in_a_view():
    import verifiers.v1 as vf

    taskset = {"id": "gridplan-endless", "difficulty": [1, 2], "view": "image"}
    env = vf.load_environment(vf.resolve_env_config({"taskset": taskset}))
    with chat_server(seeing(list(islice(stream(difficulty=(1, 2)), 3)))) as server:
        episodes = asyncio.run(through_a_pool(env, list(islice(env.taskset, 4)), server.url))
    assert [each.traces[0].reward for each in episodes] == [1, 1, 1, 0]


def test_the_prime_rl_config_trains_on_an_infinite_local_taskset():
    import verifiers.v1 as vf

    config = tomllib.loads((ROOT / "examples/prime_rl.toml").read_text(encoding="utf-8"))
    [source] = config["orchestrator"]["train"]["source"]
    env = vf.load_environment(settings := vf.resolve_env_config(source["env"]))
    assert (settings.agent.runtime.type, settings.agent.harness.id) == ("subprocess", "gridplan")
    assert type(env.taskset).INFINITE and next(iter(env.taskset)).data.split == "train"


def test_a_bad_selection_is_refused_as_the_config_is_read():
    import verifiers.v1 as vf

    with pytest.raises(ValueError, match="choose from route, terrain"):
        vf.resolve_env_config({"taskset": {"id": "gridplan-endless", "tiers": ["trap"]}})
