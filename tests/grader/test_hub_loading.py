"""Reading a published dataset: through datasets, `load_tasks` and verifiers."""

import asyncio
import json
import logging
import shlex
from copy import deepcopy

import pytest

import gridplan
from gridplan import DatasetError
from tests.support import docs
from tests.support.building import contents, manifest_of, rows_of
from tests.support.chat_server import chat_server
from tests.support.hub_server import NAME, READER, WRITER

pytest_plugins = ["tests.support.hub_client"]

OFFLINE = {"huggingface_hub.constants.HF_HUB_OFFLINE": True}


@pytest.fixture(scope="module")
def kept():
    """The repo as it was published, so that the tests share the two uploads."""
    return {}


@pytest.fixture
def repo(hub, user, folders, kept):
    """A private repo with the first dataset as v1 and the second on main, and a reader of it."""
    if not kept:
        user.publish(folders.first, "--tag", "v1")
        user.publish(folders.second)
        kept.update(hub.repos)
    hub.repos = deepcopy(kept)
    user.token, user.folder = READER, user.folder / "reader"
    user.folder.mkdir()
    hub.log.clear()
    return hub.repos[NAME]


def loaded(*args, **options):
    import datasets

    return {split: list(rows) for split, rows in datasets.load_dataset(*args, **options).items()}


def tasks(**options):
    return list(gridplan.load_tasks(**options))


def rollouts(dataset, url):
    """The config, the episodes and the debug log of a run, as text."""
    import verifiers.v1 as vf

    async def play():
        client = vf.EvalClientConfig(base_url=url, api_key_var="NO_KEY")
        async with env.serving():
            context = vf.ModelContext("model", client)
            return [await env.run_episode(task, context) for task in env.taskset.load()]

    logging.basicConfig(filename="debug.log", level=logging.DEBUG, force=True)
    try:
        config = {"taskset": {"id": "gridplan", "dataset": dataset}}
        env = gridplan.load_environment(dataset=dataset)
        if not isinstance(env, vf.Env):
            env = vf.load_environment(vf.resolve_env_config(config))
        episodes = [episode.model_dump_json() for episode in asyncio.run(play())]
    finally:
        logging.basicConfig(handlers=[], level=logging.WARNING, force=True)
    return env.config.model_dump_json(), episodes


def run_python(code):
    exec(code, {})


@pytest.mark.parametrize("streaming", [False, True])
def test_load_dataset_reads_the_head_and_a_tag(user, folders, repo, streaming):
    for folder, options in ((folders.second, {}), (folders.first, {"revision": "v1"})):
        expected = {split: rows_of(folder, split=split) for split in ("train", "dev")}
        assert user(loaded, NAME, "route", streaming=streaming, **options) == expected


def test_load_tasks_downloads_only_the_split(hub, user, folders, repo):
    assert user(tasks, dataset=f"{NAME}@v1") == rows_of(folders.first)
    assert hub.log.count("get") == 2


def test_a_branch_is_resolved_once(hub, user, folders, repo):
    hub.fail("head", first=lambda: repo.commit(dict.fromkeys(repo.files)))
    assert user.rows(f"{NAME}@main") == rows_of(folders.second)
    assert hub.log.count("info") == 1


def test_a_rollout_on_a_private_repo_records_its_origin_and_no_token(user, folders, repo):
    answers = {row["prompt"][-1]["content"]: row["answer"] for row in rows_of(folders.first)}
    with chat_server(lambda prompt: f"<answer>{answers[prompt]}</answer>") as model:
        config, episodes = user(rollouts, f"{NAME}@v1", model.url)
    pinned = f"{NAME}@{repo.tags['v1']}"
    digest = manifest_of(folders.first)["subsets"]["route"]["dev"]["digest"]
    assert json.loads(config)["taskset"]["dataset"] == pinned
    traces = [trace for episode in episodes for trace in json.loads(episode)["traces"]]
    assert [trace["metrics"]["success"] for trace in traces] == [1.0] * 4
    origins = {
        (trace["task"]["data"]["dataset"], trace["task"]["data"]["digest"]) for trace in traces
    }
    assert origins == {(pinned, digest)}
    assert digest in (user.folder / "debug.log").read_text()

    written = [*contents(user.folder).values(), *repo.files.values()]
    everything = repr((config, episodes, user.out, user.err, model.requests, written))
    assert READER not in everything and WRITER not in everything


def test_a_cached_commit_needs_no_network(hub, user, folders, repo):
    user.rows()
    hub.log.clear()
    assert user.rows(f"{NAME}@{repo.head}") == rows_of(folders.second)
    user.patches = OFFLINE
    assert user.rows(f"{NAME}@{repo.head}") == rows_of(folders.second)
    with pytest.raises(DatasetError, match=r"train-\S+ is not in the cache"):
        user.rows(f"{NAME}@{repo.head}", split="train")
    with pytest.raises(DatasetError, match=f"HF_HUB_OFFLINE.*{NAME}@COMMIT"):
        user.rows(f"{NAME}@v1")
    assert hub.log == [] and user.waits == []


@pytest.mark.parametrize(
    ("dataset", "token", "message"),
    [
        ("team/typo", READER, "not a folder, and the Hub shows no such dataset.*may not read it"),
        (NAME, None, "If it is private, set HF_TOKEN"),
        (f"{NAME}@{'0' * 40}", None, "If it is private, set HF_TOKEN"),
        (NAME, "hf_expired", "refused the token"),
        (f"{NAME}@v9", READER, "@v9: the dataset has no such tag"),
        (f"{NAME}@{'0' * 40}", READER, "no such tag, branch or commit"),
        ("team/a--b", READER, "nor a valid Hub name"),
    ],
    ids=["repo", "no token", "no token, commit", "bad token", "tag", "commit", "name"],
)
def test_what_cannot_be_found_is_named_at_once(user, repo, dataset, token, message):
    user.token = token
    with pytest.raises(DatasetError, match=message) as caught:
        user.rows(dataset)
    assert user.waits == [] and "hf_" not in str(caught.value)


def test_a_missing_or_altered_file_is_named(user, repo):
    [shard] = [path for path in repo.files if "/dev-" in path]
    for changes, message in (
        ({shard: b"other"}, f"{shard} is missing or differs"),
        ({shard: None}, f"it has no {shard}"),
        ({"manifest.json": b"{}"}, "not a gridplan dataset"),
        ({"manifest.json": None}, r"it has no manifest\.json"),
    ):
        repo.commit(changes)
        with pytest.raises(DatasetError, match=message):
            user.rows()


@pytest.mark.parametrize(
    ("route", "answer"),
    [("info", 429), ("info", 500), ("info", "drop"), ("head", 503), ("head", "drop"), ("get", 502)],
)
def test_reading_retries_within_bounds(hub, user, folders, repo, route, answer):
    hub.fail(route, answer, times=7)
    with pytest.raises(DatasetError, match="try again"):
        user.rows()
    assert hub.log.count(route) == 5
    assert user.rows() == rows_of(folders.second)
    assert user.waits == [0.5, 1]


@pytest.mark.parametrize("route", ["info", "head"])
def test_reading_gives_up_on_a_silent_hub(hub, user, repo, route):
    user.patches = {
        "huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT": 0.5,
        "gridplan._data.hub.MAX_RETRIES": 0,
    }
    hub.fail(route, "stall")
    with pytest.raises(DatasetError, match=r"did not answer \(ReadTimeout\)"):
        user.rows()


def test_the_manual(hub, user, folders):
    user.folder = user.folder / "clone"
    user.copy(folders.first).rename(user.folder / "gridplan")
    user.copy(folders.heldout).rename(user.folder.parent / "heldout")
    for line in docs.commands("publishing.md"):
        program, *words = shlex.split(line, comments=True)
        assert program == "gridplan"
        assert user("gridplan_cli.main", [*words, "--jobs", "1"]) == 0, user.err
    for code in docs.blocks("publishing.md", "python"):
        user(run_python, code)
    privacy = {name: repo.private for name, repo in hub.repos.items()}
    assert privacy == {"OWNER/gridplan": False, "OWNER/gridplan-heldout": True}
