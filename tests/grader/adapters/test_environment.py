"""The taskset, its config and `load_environment`, on verifiers 0.4."""

import sys
from itertools import islice

import pytest

import gridplan
from gridplan._data import dataset
from tests.support import docs
from tests.support.building import built, run
from tests.support.rollouts import first_rows, needs_current

pytestmark = needs_current


def env_config(**settings):
    import verifiers.v1 as vf

    taskset = {"id": "gridplan", **settings.pop("taskset", {})}
    return vf.resolve_env_config({"taskset": taskset, **settings})


def test_import_loads_nothing_beyond_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import gridplan; gridplan.load_environment\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = set(run([sys.executable, "-c", code]).stdout.split())
    assert loaded - set(sys.stdlib_module_names) == {"gridplan", "gridplan_schema"}


@pytest.mark.parametrize("fault", [AttributeError, ModuleNotFoundError, TypeError])
def test_a_plugin_that_fails_to_load_never_falls_back_to_remote_defaults(monkeypatch, fault):
    import verifiers.v1 as vf

    def broken(name):
        raise fault("it has moved")

    monkeypatch.delitem(vars(gridplan), "GridplanEnv", raising=False)
    monkeypatch.setattr(gridplan, "import_module", broken)
    with pytest.raises(ImportError, match=r"it has moved.*needs verifiers"):
        vf.environment_class("gridplan")


def test_the_defaults_are_local_and_one_turn():
    env = gridplan.load_environment()
    agent = env.config.agent
    assert type(env) is gridplan.GridplanEnv
    assert (agent.harness.id, agent.runtime.type, agent.max_turns) == ("gridplan", "subprocess", 1)
    assert [task.key for task in env.taskset] == [row["id"] for row in first_rows(None)]


def test_changing_one_default_keeps_the_others():
    agent = env_config(agent={"max_turns": 3, "harness": {"max_retries": 0}}).agent
    assert (agent.max_turns, agent.harness.max_retries) == (3, 0)
    assert (agent.harness.id, agent.runtime.type) == ("gridplan", "subprocess")


@pytest.mark.parametrize(("subset", "seconds"), [("route", 60), ("route-large", 600)])
def test_a_task_carries_its_row_its_origin_and_its_time_limit(subset, seconds):
    data = next(iter(gridplan.load_environment(subset, "train").taskset)).data.model_dump()
    (row,) = first_rows(1, subset, "train")
    for name in ("kind", "tier", "difficulty", "prompt", "spec", "optimum", "answer"):
        assert data[name] == row[name]
    digest = dataset.open_dataset().entry(subset, "train")["digest"]
    assert (data["task_id"], data["subset"], data["split"]) == (row["id"], subset, "train")
    assert (data["dataset"], data["digest"], data["timeout"]["agent"]) == (None, digest, seconds)


def test_the_manual_s_sample_is_that_of_load_tasks():
    names = {}
    exec(docs.blocks("verifiers.md", "python")[0], names)
    sample = gridplan.load_tasks("route", "train", n_samples=100, seed=123)
    assert [task.key for task in names["env"].taskset] == list(sample["id"])


def test_a_few_tasks_read_only_the_start_of_a_split(monkeypatch):
    sizes, read = [], dataset.read_shard

    def counted(path):
        for batch in read(path):
            sizes.append(len(batch))
            yield batch

    monkeypatch.setattr(dataset, "read_shard", counted)
    monkeypatch.setattr(dataset, "BATCH_ROWS", 32)
    taskset = gridplan.load_environment(split="train").taskset
    assert sizes == []
    assert len(list(taskset.take(20))) == 20
    assert sizes == [32]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"subset": "maze"}, "no subset 'maze'; choose from route"),
        ({"split": "test"}, "no split 'test'"),
        ({"reward": "length"}, "no reward 'length'; choose from success"),
        ({"dataset": "nowhere"}, "no folder 'nowhere'"),
        ({"n_samples": 0}, "n_samples is 0"),
        ({"n_samples": True}, "n_samples is True"),
        ({"n_samples": 5, "seed": "x"}, "seed is 'x'"),
    ],
)
def test_a_bad_choice_is_refused_at_once(settings, message):
    with pytest.raises(gridplan.GridplanError, match=message):
        gridplan.load_environment(**settings)


def test_a_dumped_config_names_the_same_rows_from_any_folder(tmp_path, monkeypatch):
    import verifiers.v1 as vf

    monkeypatch.chdir(tmp_path)
    folder = built(tmp_path / "gridplan", train=8, dev=4)
    dump = env_config(taskset={"dataset": "gridplan"}).model_dump(mode="json")
    monkeypatch.chdir(folder)
    tasks = vf.load_environment(vf.resolve_env_config(dump)).taskset
    assert [task.key for task in tasks] == [row["id"] for row in first_rows(4, dataset=folder)]


def test_a_shared_config_does_not_pin_its_members_to_its_own_split():
    import verifiers.v1 as vf

    member = vf.merge_defaults(env_config(), {"taskset": {"split": "train"}})
    tasks = vf.load_environment(vf.resolve_env_config(member)).taskset
    assert [task.data.split for task in islice(tasks, 1)] == ["train"]
