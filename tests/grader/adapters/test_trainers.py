"""The rewards for TRL and verl, called as those trainers call them, and the examples."""

import json
import pickle
import runpy
import shlex
import sys
import tomllib
from pkgutil import resolve_name
from types import SimpleNamespace
from unittest.mock import MagicMock

import pyarrow.parquet as pq
import pytest

import gridplan
from gridplan import DatasetError, GridplanError, TaskError
from gridplan._adapters.trl import TRLReward
from gridplan._adapters.verl import compute_score, write_verl_parquet
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import REWARDS
from tests.support import docs
from tests.support.building import built, manifest_of, rows_of, run
from tests.support.samples import tagged

EXAMPLES = docs.ROOT / "examples"
# Episodes, which verl refuses, have tests of their own.
SUBSETS = [name for name in open_dataset().manifest["subsets"] if name != "play"]


def as_trl_calls(function, rows, completions):
    columns = {name: [row[name] for row in rows] for name in rows[0] if name != "prompt"}
    extras = {"trainer_state": object(), "log_metric": print, "completion_ids": [[0]] * len(rows)}
    prompts = [row["prompt"] for row in rows]
    return function(prompts=prompts, completions=completions, **columns, **extras)


def as_verl_calls(record, reply, **options):
    return compute_score(
        data_source=record["data_source"],
        solution_str=reply,
        ground_truth=record["reward_model"]["ground_truth"],
        extra_info=record["extra_info"] | {"num_turns": None},
        reward_router_address="unused",
        **options,
    )


def replies_to(rows):
    """For each row its own answer, the answer to another task of its kind, and none."""
    others = {row["kind"]: row["answer"] for row in rows}
    return [
        (index, reply)
        for index, row in enumerate(rows)
        for reply in (tagged(row["answer"]), tagged(others[row["kind"]]), "")
    ]


def run_example(monkeypatch, words):
    monkeypatch.setattr(sys, "argv", words)
    runpy.run_path(str(docs.ROOT / words[0]), run_name="__main__")


def documented(script):
    [words] = [shlex.split(line) for line in docs.commands("training.md") if script in line]
    return words[1:]


@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize("subset", SUBSETS)
def test_both_trainers_get_gridplans_own_score(tmp_path, subset, reward):
    rows = gridplan.load_tasks(subset, n_samples=48).to_list()
    write_verl_parquet(tmp_path / "dev.parquet", subset, n_samples=48)
    records = pq.read_table(tmp_path / "dev.parquet").to_pylist()
    pairs = replies_to(rows)
    expected = [gridplan.score(rows[index], reply, reward) for index, reply in pairs]
    assert set(expected[2::3]) == {0}
    for row, bare in zip(rows, expected[::3], strict=True):
        lacks_prose = reward == "rubric" and not row["kind"].startswith(
            ("route", "drive", "errands")
        )
        assert 0.4 < bare < 0.81 if lacks_prose else bare == 1

    batch, texts = [rows[index] for index, _ in pairs], [reply for _, reply in pairs]
    chats = [[{"role": "assistant", "content": text}] for text in texts]
    assert as_trl_calls(TRLReward(reward), batch, texts) == expected
    assert as_trl_calls(TRLReward(reward), batch, chats) == expected

    results = [as_verl_calls(records[index], reply, reward=reward) for index, reply in pairs]
    assert [result["score"] for result in results] == expected
    assert {tuple(result) for result in results} == {("score", "acc", "quality", "well_formed")}
    assert {type(value) for result in results for value in result.values()} == {float}
    assert {(result["acc"], result["well_formed"]) for result in results[::3]} == {(1, 1)}
    assert {(result["acc"], result["well_formed"]) for result in results[2::3]} == {(0, 0)}


def test_a_trl_reward_has_a_name_and_can_go_to_another_process():
    copy = pickle.loads(pickle.dumps(TRLReward("quality")))
    assert (copy.__name__, copy.reward) == ("gridplan_quality", "quality")


def test_mistakes_raise_and_are_never_scored(tmp_path):
    [row] = gridplan.load_tasks(n_samples=1)
    with pytest.raises(GridplanError, match="choose from success, quality, rubric"):
        TRLReward("accuracy")
    with pytest.raises(TaskError, match=r"did not pass spec.*remove_unused_columns"):
        as_trl_calls(TRLReward(), [{name: row[name] for name in row if name != "spec"}], ["R"])
    with pytest.raises(TaskError, match=row["id"]):
        as_trl_calls(TRLReward(), [row | {"spec": "{}"}], ["R"])
    for truth in ("42", "RRDD", None):
        with pytest.raises(TaskError, match=r"gsm8k.*write_verl_parquet"):
            compute_score("gsm8k", "42", truth)
    write_verl_parquet(tmp_path / "one.parquet", n_samples=1)
    with pytest.raises(GridplanError, match="choose from"):
        as_verl_calls(pq.read_table(tmp_path / "one.parquet").to_pylist()[0], "R", reward="acc")


def test_verls_file_keeps_the_order_and_numbers_the_rows_across_batches(tmp_path):
    path, rows = tmp_path / "new" / "train.parquet", rows_of(None, split="train")
    assert write_verl_parquet(path, split="train") == len(rows) > 512
    records = pq.read_table(path).to_pylist()
    assert [record["prompt"] for record in records] == [row["prompt"] for row in rows]
    labels = [(record["extra_info"]["index"], record["extra_info"]["id"]) for record in records]
    assert labels == list(enumerate(row["id"] for row in rows))
    digest = open_dataset().entry("route", "train")["digest"]
    assert (records[0]["data_source"], records[0]["extra_info"]["digest"]) == (
        "gridplan/route",
        digest,
    )


def test_a_failed_conversion_keeps_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr("gridplan_builder._generate.tables.GROUP_ROWS", 4)
    monkeypatch.setattr("gridplan_builder._dataset.shards.GROUPS_A_SHARD", 1)
    folder = built(tmp_path / "dataset", train=0, dev=8)
    (folder / manifest_of(folder)["subsets"]["route"]["dev"]["shards"][1]["path"]).unlink()
    (tmp_path / "dev.parquet").write_text("old")
    with pytest.raises(DatasetError, match="is missing"):
        write_verl_parquet(tmp_path / "dev.parquet", dataset=folder, overwrite=True)
    assert (tmp_path / "dev.parquet").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dataset", "dev.parquet"]


def test_verls_file_replaces_only_an_earlier_one(tmp_path):
    shard = next(built(tmp_path / "dataset").rglob("*.parquet"))
    (link := tmp_path / "link.parquet").symlink_to(shard)
    (text := tmp_path / "text.parquet").write_text("mine")
    (own := tmp_path / "own.parquet").touch()
    for rows in (1, 2):
        assert write_verl_parquet(own, n_samples=rows) == rows
    mixed = tmp_path / "mixed.parquet"
    pq.write_table(
        pq.read_table(own).set_column(0, "data_source", [["gridplan/a", "gsm8k"]]), mixed
    )
    for path in (shard, link, text, mixed):
        before = path.read_bytes()
        with pytest.raises(GridplanError, match="overwrite=True"):
            write_verl_parquet(path, n_samples=1)
        assert path.read_bytes() == before
    assert write_verl_parquet(mixed, n_samples=1, overwrite=True) == pq.read_table(mixed).num_rows


def test_importing_needs_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import gridplan.trainers;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    imported = set(run([sys.executable, "-c", code]).stdout.split())
    assert imported - sys.stdlib_module_names == {"gridplan", "gridplan_schema"}


def test_the_trl_example_hands_over_tasks_that_its_reward_can_score(monkeypatch):
    trl = SimpleNamespace(GRPOConfig=dict, GRPOTrainer=MagicMock())
    gridplan.load_tasks(n_samples=1)  # datasets must not find the stand-in for torch on import
    with monkeypatch.context() as patched:
        patched.setitem(sys.modules, "trl", trl)
        patched.setitem(sys.modules, "torch", MagicMock())
        run_example(patched, documented("train_trl.py"))
    given = trl.GRPOTrainer.call_args.kwargs
    rows = given["train_dataset"].to_list()
    assert rows == rows_of(None, split="train")
    replies = [tagged(rows[0]["answer"]), "no"]
    assert as_trl_calls(given["reward_funcs"], rows[:2], replies) == [1, 0]


def test_the_verl_example_names_files_and_a_function_that_fit(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "transformers", None)  # It would ask the Hub for a template.
    run_example(monkeypatch, documented("train_verl.py"))
    settings = dict(word.split("=", 1) for word in shlex.split(capsys.readouterr().out)[3:])
    module, name = (settings[f"reward.custom_reward_function.{key}"] for key in ("path", "name"))
    assert resolve_name(f"{module.removeprefix('pkg://')}:{name}") is compute_score
    for key, split in (("data.train_files", "train"), ("data.val_files", "dev")):
        record = pq.read_table(settings[key].strip("'")).to_pylist()[0]
        assert as_verl_calls(record, rows_of(None, split=split)[0]["answer"])["score"] == 1


def test_the_prime_rl_config_evaluates_in_a_local_environment():
    import verifiers.v1 as vf

    config = tomllib.loads((EXAMPLES / "prime_rl.toml").read_text(encoding="utf-8"))
    [source] = config["orchestrator"]["eval"]["source"]
    env = vf.resolve_env_config(source["env"])
    assert (env.agent.runtime.type, env.agent.harness.id) == ("subprocess", "gridplan")
    assert (env.agent.max_turns, env.taskset.difficulty) == (1, [1, 6])
    assert env.taskset.digest == open_dataset().entry("ladder", "dev")["digest"]


def test_a_mixed_batch_leaves_other_datasets_rows_to_their_own_reward():
    [row] = rows_of(None)[:1]
    others = [dict.fromkeys(row), dict.fromkeys(row) | {"kind": "algebra", "answer": "7"}]
    replies = [tagged(row["answer"])] * 3
    assert as_trl_calls(TRLReward(), [row, *others], replies) == [1, None, None]
    with pytest.raises(gridplan.TaskError, match="kind is unknown"):
        as_trl_calls(TRLReward(), [row | {"kind": "route-v9"}], replies[:1])


def test_both_trainers_pay_no_draft_when_the_template_opens_the_thinking():
    [row] = rows_of(None)[:1]
    draft = tagged(row["answer"])
    replies = [draft, f"Hm</think>{draft}"]
    assert as_trl_calls(TRLReward(thinking=True), [row] * 2, replies) == [0, 1]
    scores = [compute_score("", each, json.dumps(row), thinking=True)["score"] for each in replies]
    assert scores == [0, 1]


def test_a_closing_mark_with_no_opening_one_shows_that_the_template_opened_the_thinking():
    [row] = rows_of(None)[:1]
    draft = f"Perhaps {tagged(row['answer'])}, but"
    closed = f"So.</think>{tagged(row['answer'])}"
    reward, told = TRLReward(), TRLReward(thinking=False)
    assert as_trl_calls(reward, [row] * 2, [draft, f"<think>{closed}"]) == [1, 1]
    own = f"[Thinking] So. [/Thinking] {tagged(row['answer'])}"
    assert as_trl_calls(reward, [row] * 2, [draft, own]) == [1, 1]
    assert as_trl_calls(reward, [row] * 2, [draft, closed]) == [0, 1]
    assert as_trl_calls(reward, [row], [draft]) == [0]
    assert as_trl_calls(told, [row] * 2, [draft, closed]) == [1, 1]


def test_thinking_that_is_never_closed_is_warned_of_once(recwarn):
    [row] = rows_of(None)[:1]
    reward, closing = TRLReward(thinking=True), TRLReward(thinking=True)
    for _ in range(2):
        assert as_trl_calls(reward, [row], [tagged(row["answer"])]) == [0]
        assert as_trl_calls(closing, [row] * 2, ["Hm", f"</think>{row['answer']}"]) == [0, 1]
    assert ["every reward is 0" in str(each.message) for each in recwarn] == [True]


@pytest.mark.parametrize(
    ("ending", "opens"),
    [
        ("<think>\n", True),
        ("<think:opensource>", True),
        ("<think>\n\n</think>\n\n", False),
        ("", False),
    ],
)
def test_the_verl_example_reads_thinking_off_the_template(
    ending, opens, monkeypatch, tmp_path, capsys
):
    tokenizer = SimpleNamespace(
        apply_chat_template=lambda *_, **__: f"Use <think> tags.\nHi\nassistant\n{ending}",
        encode=str,
        decode=lambda text, **_: text,
    )
    loader = SimpleNamespace(from_pretrained=lambda _: tokenizer)
    monkeypatch.setitem(sys.modules, "transformers", SimpleNamespace(AutoTokenizer=loader))
    monkeypatch.chdir(tmp_path)
    run_example(monkeypatch, documented("train_verl.py"))
    assert f"reward_kwargs.thinking={opens}" in capsys.readouterr().out
