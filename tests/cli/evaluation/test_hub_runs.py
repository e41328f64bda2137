"""Runs on a private Hub dataset whose branch moves on."""

import pytest

from tests.support.building import manifest_of
from tests.support.chat_server import Reply, chat_server
from tests.support.hub_server import NAME, WRITER
from tests.support.rollouts import eval_words, files_holding, needs_current, traces_in

pytest_plugins = ["tests.support.hub_client"]
pytestmark = needs_current


def with_gridplan(user, url, out, resume):
    words = ["eval", "--model", "test", "--base-url", url, "--dataset", NAME, "--out", str(out)]
    assert user("gridplan_cli.main", words) == (0 if resume else 1), user.err


def with_verifiers(user, url, out, resume):
    first = [*eval_words(url, out), "--no-rich", "--env.taskset.dataset", f"{NAME}@main"]
    again = ["@", out / "configs/resolved/eval.json", "--resume"]
    user("tests.support.rollouts.command", "vf-eval", *(again if resume else first))


@pytest.mark.slow
@pytest.mark.parametrize("evaluate", [with_gridplan, with_verifiers])
def test_a_resumed_run_stays_on_its_commit(user, hub, folders, tmp_path, evaluate):
    user.publish(folders.first)
    commit, out = hub.repos[NAME].head, tmp_path / "run"
    replies = iter([Reply(status=400)] * 2)
    with chat_server(lambda prompt: next(replies, "U")) as server:
        evaluate(user, server.url, out, resume=False)
        user.publish(folders.second)
        assert hub.repos[NAME].head != commit
        evaluate(user, server.url, out, resume=True)
    digest = manifest_of(folders.first)["subsets"]["route"]["dev"]["digest"]
    found = [
        (t["ok"], t["task"]["data"]["dataset"], t["task"]["data"]["digest"]) for t in traces_in(out)
    ]
    assert found == [(True, f"{NAME}@{commit}", digest)] * 4
    assert len(server.requests) == 6
    assert files_holding(WRITER, out) == []
    assert WRITER not in user.out + user.err + str(server.requests)
