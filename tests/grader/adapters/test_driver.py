"""Every harness shows the model the same chat, in the view that the run is labelled with."""

import asyncio
import json
import sys
from itertools import islice
from pathlib import Path

import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan._data.views import VIEWS
from gridplan._driver.episodes import NO_ANSWER
from gridplan.trainers import TRLEnvironment
from gridplan_builder import present, stream
from gridplan_builder._tasks.views import view_gap
from gridplan_cli import main
from tests.support.building import run
from tests.support.chat_server import Reply, chat_server, completion
from tests.support.playing import play_rows, played, replies_of
from tests.support.reporting import figures
from tests.support.rollouts import first_rows, needs_current, through_a_pool, vf_eval
from tests.support.viewing import parts_of

FOG, GAME = play_rows(4, 4, "fog")[0], play_rows(4, 4, "game")[0]
VIEWED = [(row, view) for row in (FOG, GAME) for view in VIEWS if not view_gap(row, view)]
in_each_view = pytest.mark.parametrize(
    ("row", "view"), VIEWED, ids=[f"{row['tier']}-{view}" for row, view in VIEWED]
)


@pytest.fixture(autouse=True)
def _here(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@in_each_view
def test_an_episode_finds_its_view_from_the_row_or_is_given_it(row, view):
    given = gridplan.start(row, view=view)
    given.step("?")
    given.step(replies_of(row)[0])
    shown = present(row, view)
    assert played(shown, ["?", replies_of(row)[0]]).messages == given.messages
    text, pictures = parts_of(given.messages[-1]["content"])
    plain = played(row, ["?", replies_of(row)[0]]).messages[-1]["content"]
    assert (text == plain) == (view == "text" or (row, view) == (GAME, "coordinates"))
    assert len(pictures) == len(parts_of(given.messages[0]["content"])[1]) == (view == "image")

    wrapped = [{"role": "user", "content": f"Hello. {shown['prompt'][0]['content']} /no_think"}]
    assert (
        played(shown | {"prompt": wrapped}, ["?", replies_of(row)[0]]).messages[1:]
        == (given.messages[1:])
    )


def test_a_view_that_the_task_lacks_is_refused():
    with pytest.raises(gridplan.TaskError, match="has no adjacency view"):
        gridplan.start(GAME, view="adjacency")


def test_the_text_view_is_played_without_the_builder():
    code = (
        "import json, sys; sys.modules['gridplan_builder'] = None; import gridplan\n"
        "for row in json.loads(sys.argv[1]):\n"
        "    print(gridplan.start(row).step('?') == gridplan.start(row, view='text').step('?'))"
    )
    done = run([sys.executable, "-c", code, json.dumps([FOG, GAME])])
    assert done.stdout.split() == ["True", "True"], done.stderr


def stumbling_server(row):
    """Is cut off twice, replies blank once, and then plays the row's answer."""
    draft = Reply(replies_of(row)[0], reasoning="Hm", finish_reason="length")
    replies = [draft, Reply(" "), draft, *map(Reply, replies_of(row))]

    async def handler(request, body):
        return completion(body, replies[len(body["messages"]) // 2])

    return chat_server(None, handler=handler)


def assert_sent_in_pictures(server, row):
    due = played(present(row, "image"), ["", "", "", *replies_of(row)]).messages[:-1]
    sent = server.requests[-1][1]["messages"]
    assert [parts_of(it["content"]) for it in sent] == [parts_of(it["content"]) for it in due]
    assert sent[1:7:2] == [{"role": "assistant", "content": NO_ANSWER}] * 3
    assert len(sent) > 7 and all(parts_of(it["content"])[1] for it in sent[::2])


@pytest.fixture
def row_in_pictures():
    chosen = ["--subset", "play", "--tier", "fog", "--difficulty", "4", "--view", "image"]
    sizes = ["--train", "1", "--dev", "1", "--jobs", "1"]
    assert main(["build", "--out", "data", *chosen, *sizes]) == 0
    return next(open_dataset("data").rows("play", "dev"))


def test_gridplan_eval_sends_the_view_on_every_turn(row_in_pictures):
    with stumbling_server(row_in_pictures) as server:
        model = ["--model", "test", "--base-url", server.url]
        assert main(["eval", *model, "--dataset", "data", "--subset", "play"]) == 0
    assert_sent_in_pictures(server, row_in_pictures)


@needs_current
def test_verifiers_sends_the_view_on_every_turn(row_in_pictures, tmp_path):
    chosen = "--env.taskset.dataset", "data", "--env.taskset.subset", "play"
    with stumbling_server(row_in_pictures) as server:
        [trace] = vf_eval(server.url, tmp_path / "run", *chosen)
    assert_sent_in_pictures(server, row_in_pictures)
    assert trace["ok"] and trace["metrics"]["illegal_moves"] == 3


@needs_current
def test_the_env_server_sends_the_stream_s_view_on_every_turn():
    import verifiers.v1 as vf

    chosen = {"subset": "play", "tiers": ["game"], "difficulty": [3, 3]}
    taskset = {"id": "gridplan-endless", "view": "image", **chosen}
    env = vf.load_environment(vf.resolve_env_config({"taskset": taskset}))
    row = next(stream(**chosen))
    with stumbling_server(row) as server:
        asyncio.run(through_a_pool(env, list(islice(env.taskset, 1)), server.url))
    assert_sent_in_pictures(server, row)


def test_inspect_sends_the_view_on_every_turn(row_in_pictures):
    pytest.importorskip("inspect_ai")
    command = [Path(sys.executable).with_name("inspect"), "eval", "gridplan/tasks"]
    chosen = ["-T", "dataset=data", "-T", "subset=play"]
    with stumbling_server(row_in_pictures) as server:
        local = ["--model", "openai-api/local/test", "--display", "none"]
        variables = {"LOCAL_BASE_URL": server.url, "LOCAL_API_KEY": "none"}
        done = run([*command, *chosen, *local], variables, cwd=Path.cwd())
    assert done.returncode == 0, done.stderr
    assert_sent_in_pictures(server, row_in_pictures)


@in_each_view
def test_trl_gives_the_view_in_each_tool_result(row, view):
    environment = TRLEnvironment()
    environment.reset(**present(row, view))
    episode = gridplan.start(row, view=view)
    text = episode.step(replies_of(row)[0])
    result = environment.submit(json.loads(row["answer"])[0])
    if view == "image":
        picture, words = result
        assert parts_of(episode.messages[-1]["content"]) == (text, (picture["image"].tobytes(),))
        assert (picture["type"], words) == ("image", {"type": "text", "text": text})
    else:
        assert result == text


def call(name="submit", **arguments):
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def trl_chat(row, *batches):
    """The environment and the chat, as `GRPOTrainer` leaves them. Each batch is one message."""
    environment, chat = TRLEnvironment(), list(row["prompt"])
    environment.reset(**row)
    for calls in batches:
        chat.append({"role": "assistant", "content": "", "tool_calls": list(calls)})
        for name, arguments in (each["function"].values() for each in calls):
            try:
                result = {"submit": environment.submit}[name](**arguments)
            except (KeyError, TypeError) as error:
                result = {"error": str(error)}
            chat.append({"role": "tool", "name": name, "content": str(result)})
    return environment, [*chat, {"role": "assistant", "content": "Done: <answer>U</answer>"}]


def outcome_in_a_file(capsys, row, chat):
    Path("replies.jsonl").write_text(json.dumps({"id": row["id"], "messages": chat}))
    counts = figures(capsys, "grade", "replies.jsonl")["outcomes"]
    return max(counts, key=counts.get)


def right_calls(row):
    answers = json.loads(row["answer"]) if row in (FOG, GAME) else [row["answer"]]
    return [call(answer=json.loads(it) if it[0] == "{" else it) for it in answers]


SINGLE = [first_rows(1, subset)[0] for subset in ("route", "geo")]
each_row = pytest.mark.parametrize("row", [FOG, GAME, *SINGLE], ids=lambda row: row["kind"])


@each_row
def test_a_trl_transcript_grades_to_the_environment_s_result(row, capsys):
    right, junk = right_calls(row), call(answer="?")
    misfits = [call("python", answer="U"), call(moves="U"), call()]
    for batches, solved in [
        ([[each] for each in right], True),
        ([misfits, [*right, junk], [junk]], True),
        ([[junk], right[:1]], False),
    ]:
        environment, chat = trl_chat(row, *batches)
        result = environment.episode.grade()
        assert result.success == solved
        assert gridplan.grade(row, chat) == gridplan.grade(row, chat[1:], thinking=True) == result
        assert (outcome_in_a_file(capsys, row, chat) == "solved") == solved


@each_row
def test_a_call_that_got_no_result_is_a_format_failure_unless_the_task_was_won(row, capsys):
    right = right_calls(row)
    _, chat = trl_chat(row, *([each] for each in right))
    assert outcome_in_a_file(capsys, row, chat[:-2]) == "format_failure"
    assert not gridplan.grade(row, chat[:-2]).success
    _, chat = trl_chat(row, right, right[:1])
    assert outcome_in_a_file(capsys, row, chat[:-2]) == "solved"
