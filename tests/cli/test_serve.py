"""`gridplan serve`, as OpenEnv's own client meets it."""

import json
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from random import Random
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridplan
from gridplan._grading.games import submissions_in
from gridplan_builder import make_task, stream
from gridplan_builder._dataset.writing import write_dataset
from gridplan_builder._generate.tables import grouped_rows
from gridplan_builder._tasks.baselines import POLICIES
from gridplan_cli import main
from tests.support.building import rows_of
from tests.support.docs import ROOT, blocks
from tests.support.samples import tagged
from tests.support.tool_use import calling, next_message

# The server, with the example package's kind, and a record of every address that it dials.
WATCHED = """
import sys
events = "socket.connect", "socket.getaddrinfo", "socket.sendto"
sys.addaudithook(lambda event, args: event in events and print("DIALLED", args, file=sys.stderr))
import gridplan._grading.registry as registry, gridplan_hanoi
registry._installed_modules = lambda: {"hanoi": gridplan_hanoi}
from gridplan_cli import main
sys.exit(main())
"""


@contextmanager
def serving(*words):
    """Yields the server's process, with its `url`. After the block it has its `log` too."""
    command = [sys.executable, "-c", WATCHED, "serve", "--port", "0", *map(str, words)]
    server = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, cwd=ROOT / "examples/hanoi"
    )
    try:
        server.url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
        urlopen(f"{server.url}/health", timeout=60).close()
        yield server
    finally:
        server.send_signal(signal.SIGINT)
        server.log = server.communicate(timeout=30)[1]
    assert "DIALLED" not in server.log and "Traceback" not in server.log


@pytest.fixture(scope="module")
def connect():
    openenv = pytest.importorskip("openenv")
    return lambda url: openenv.GenericEnvClient(base_url=url).sync()


@pytest.fixture(scope="module")
def url(connect):
    with serving() as server:
        yield server.url


@pytest.fixture(scope="module")
def client(connect, url):
    with connect(url) as client:
        yield client


def test_a_missing_extra_is_one_line(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "gridplan_cli._serving.environment", None)
    assert main(["serve"]) == 1
    assert capsys.readouterr().err.endswith("pip install -e '.[openenv]'\n")


def test_a_single_turn(client):
    row = rows_of(None, "ladder", "dev")[3]
    for reply, reward in ((tagged(row["answer"]), 1), ("no idea", 0)):
        first = client.reset(subset="ladder", split="dev", index=3)
        assert (first.observation["messages"], first.reward) == (row["prompt"], None)
        last = client.step({"message": reply})
        assert (last.done, last.reward, client.state()["id"]) == (True, reward, row["id"])


@pytest.mark.parametrize("view", ["text", "image"])
def test_an_episode_is_the_driver_s_and_pays_at_its_end(client, view):
    row = gridplan.load_tasks("play", tiers=["fog"], difficulty=4)[1]
    asked = {"subset": "play", "split": "dev", "tiers": ["fog"], "difficulty": 4, "view": view}
    chat = client.reset(**asked, index=1).observation["messages"]
    episode, rewards = gridplan.start(row, view=view), []
    for reply in map(tagged, submissions_in(row["answer"])):
        result = client.step({"message": reply})
        chat += [{"role": "assistant", "content": reply}, *result.observation["messages"]]
        episode.step(reply)
        rewards.append(result.reward)
    assert chat == episode.messages and len(rewards) > 2
    assert rewards == [None] * (len(rewards) - 1) + [1]


@pytest.mark.parametrize("tier", ["drive", "errands"])
def test_a_task_with_tools_is_solved_from_their_results(client, tier):
    result = client.reset(subset="streets", tiers=tier, difficulty=3, index=0, view="tools")
    chat = result.observation["messages"]
    assert result.observation["tools"][0]["type"] == "function"
    while not result.done:
        chat.append(next_message(chat))
        result = client.step({"message": chat[-1]})
        chat += result.observation["messages"]
    assert result.reward == 1


@pytest.mark.parametrize("subset", ["ladder", "hanoi"])
def test_the_stream_also_of_another_package(client, subset):
    result = client.reset(subset=subset, stream=True, seed=7, index=5, difficulty=1)
    assert client.state()["kind"].startswith("hanoi") == (subset == "hanoi")
    if subset == "ladder":
        row = next(stream(difficulty=1, seed=7, start=5))
        assert result.observation["messages"] == row["prompt"]
        assert client.step({"message": tagged(row["answer"])}).reward == 1


def test_resets_without_an_index_move_on_unless_seeded(client):
    def ids(**asked):
        return {client.reset(**asked) and client.state()["id"] for _ in range(3)}

    assert [len(ids()), len(ids(stream=True, subset="route")), len(ids(seed=10**9))] == [3, 3, 1]


def test_selections_that_alternate_are_each_served_whole(client):
    served = set()
    for tier in ["route", "terrain"] * 8:
        client.reset(split="dev", tiers=tier, difficulty=1)
        served.add(client.state()["id"])
    assert len(served) == 16


def test_a_cut_off_reply_or_a_stray_call_earns_nothing(client):
    right = {"role": "assistant", "content": tagged(rows_of(None, "route", "dev")[0]["answer"])}
    for extra in ({"finish_reason": "length"}, {"tool_calls": calling([("f", {})])["tool_calls"]}):
        client.reset(subset="route", split="dev", index=0)
        assert client.step({"message": right | extra}).reward == 0
    client.reset(subset="route", split="dev", index=0)
    with pytest.raises(RuntimeError, match="ask the model again"):
        client.step({"message": right | {"finish_reason": "network_error"}})
    assert client.step({"message": right}).reward == 1


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"subset": "lader"}, "there is no subset 'lader'; choose from"),
        ({"split": "test"}, "there is no split 'test'"),
        ({"stream": True, "split": "dev"}, "choose from train"),
        ({"subset": "route", "index": 1024}, "there are 1,024 such tasks"),
        ({"index": -1}, "index is -1"),
        ({"index": "0"}, "index is '0'"),
        ({"level": 3}, "there is no argument 'level'"),
        ({"tiers": ["maze"]}, "there is no tier 'maze'"),
        ({"tiers": ["maze"], "stream": True}, "maze"),
        ({"difficulty": 9}, "has no task of"),
        ({"view": "tools"}, "has no tools view"),
    ],
)
def test_a_bad_reset_is_named_and_harms_nobody(connect, url, client, asked, words):
    client.reset(subset="route", split="dev", index=0)
    with connect(url) as other:
        with pytest.raises(RuntimeError, match=re.escape(words)):
            other.reset(**asked)
        with pytest.raises(RuntimeError, match="call reset first"):
            other.step({"message": ""})
        other.reset()
        with pytest.raises(RuntimeError, match="VALIDATION_ERROR"):
            other.step({"answer": "R"})
        assert other.step({"message": ""}).done
    assert client.step({"message": tagged(rows_of(None, "route", "dev")[0]["answer"])}).reward == 1


JSON = st.recursive(
    st.none() | st.integers(-3, 99) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["content", "tool_calls", "path", "stops"]), inner)
    ),
)
dev_rows = cache(lambda subset: rows_of(None, subset, "dev"))


@settings(max_examples=120)
@given(
    subset=st.sampled_from(["ladder", "play", "geo", "streets"]),
    index=st.integers(0, 159),
    replies=st.lists(st.sampled_from(["greedy", "bad reset"]) | JSON, max_size=3),
)
def test_nothing_hidden_reaches_the_client(client, subset, index, replies):
    """All that it gets is the chat, a few labels, a reward and errors that quote no number."""
    row, view = dev_rows(subset)[index], "tools" if subset == "streets" else "text"
    episode = gridplan.start(row, view=view)
    result = client.reset(subset=subset, split="dev", index=index, view=view)
    assert result.observation == {
        "messages": episode.messages, "tools": episode.tools, "metadata": {},
    }  # fmt: skip
    for reply in replies:
        if reply == "greedy" and subset != "play":
            reply = tagged(POLICIES["greedy"](row, Random(0)))
        seen = len(episode.messages) + 1
        try:
            result = (
                client.reset(index=0.5) if reply == "bad reset" else client.step({"message": reply})
            )
        except RuntimeError as error:
            assert not re.search(r"\d", str(error).replace("0.5", "")) and len(str(error)) < 120
            if reply == "bad reset":
                return
            continue
        episode.step(reply)
        shown = [] if result.done else episode.messages[seen:]
        assert result.observation == {"messages": shown, "tools": [], "metadata": {}}
        assert result.reward in (None, 0, 1) and not result.metadata
        state = client.state()
        assert state.keys() - {"verdict"} == {
            "episode_id", "step_count", "id", "kind", "tier", "difficulty",
        }  # fmt: skip


def post(url, body):
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        with urlopen(request) as response:
            return response.status, json.load(response)
    except HTTPError as error:
        return error.code, error.read().decode()


def test_plain_http_has_a_schema_with_one_required_field_and_clear_errors(url):
    with urlopen(f"{url}/schema") as response:
        assert json.load(response)["action"]["required"] == ["message"]
    status, text = post(f"{url}/step", {"action": {"message": ""}})
    assert status == 400 and "/ws" in text
    assert post(f"{url}/reset", {"subset": "x"})[0] == 400
    assert post(f"{url}/gridplan/task", {"split": "dev", "index": 0})[0] == 501


def test_the_manual_s_client(url):
    (example,) = blocks("serving.md#openenv", "python")
    exec(example.replace("http://127.0.0.1:8000", url), names := {})
    assert names["result"].done


def test_bounds_vanished_clients_and_a_damaged_row(connect, tmp_path):
    from websockets.exceptions import ConnectionClosed
    from websockets.sync.client import connect as open_socket

    good = make_task("route-v2", {"board": ["S..G", "...."]})
    spec = {"start": [0, 0], "goal": [8, 0], "samples": [], "obstacles": [], "radius": 9}
    damaged = make_task("roadmap-v1", spec) | {"optimum": "7.654321"}
    write_dataset(tmp_path / "data", [("custom", "train", grouped_rows([good, damaged]))])
    words = "--dataset", tmp_path / "data", "--max-clients", 2, "--reward", "quality"
    with serving(*words) as server, connect(server.url) as client:
        with pytest.raises(RuntimeError, match=r"^\D*the server's log has the cause\D*$"):
            client.reset(index=1)
        address = server.url.replace("http", "ws") + "/ws"

        @contextmanager
        def admitted():
            deadline = time.monotonic() + 10
            while time.monotonic() < deadline:
                with open_socket(address) as raw, suppress(ConnectionClosed):
                    raw.send('{"type": "state"}')
                    if json.loads(raw.recv())["type"] == "state":
                        yield raw
                        return
            pytest.fail("the last client's place was never freed")

        client.reset(index=0)
        with admitted() as raw:
            with open_socket(address) as third:
                assert json.loads(third.recv())["data"]["code"] == "CAPACITY_REACHED"
            raw.socket.shutdown(socket.SHUT_RDWR)
        with admitted() as raw, pytest.raises(ConnectionClosed):
            raw.send(json.dumps({"type": "step", "data": {"message": "x" * 2**21}}))
            raw.recv()
        with admitted():
            assert client.step({"message": tagged("DRRRU")}).reward == pytest.approx(0.6)
    assert "7.654321" in server.log and server.returncode == 130


def test_a_port_in_use_is_one_line(connect, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "choose another --host or --port" in capsys.readouterr().err
