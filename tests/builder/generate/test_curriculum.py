"""The curriculum, with simulated learners."""

import json
import multiprocessing
import pickle
import sys
from itertools import islice
from random import Random
from types import SimpleNamespace

import datasets
import pytest

import gridplan
from gridplan._adapters.curriculum import ObservedReward
from gridplan.trainers import trl_curriculum
from gridplan_builder import Curriculum
from tests.support.rollouts import solved


def teach(curriculum, chance, count, rollouts=1, seed=0):
    """`chance` takes a row and the number of rows so far. Gives the rows."""
    rng, rows = Random(seed), []
    for row in islice(curriculum, count):
        for _ in range(rollouts):
            curriculum.observe(row, rng.random() < chance(row, len(rows)))
        rows.append(row)
    return rows


@pytest.fixture
def cheap(tmp_path):
    """Twelve levels of tiny routes."""
    levels = (
        f"{n} = {{ size = 4, layout = 'scattered', moves = [1, 4], filters = [] }}"
        for n in range(1, 13)
    )
    (tmp_path / "cheap.toml").write_text("\n".join(["[subsets.ladder.levels.route]", *levels]))
    return lambda **options: Curriculum(tiers="route", recipe=tmp_path / "cheap.toml", **options)


def test_a_stuck_learner_stays_where_it_sticks_and_each_tier_has_its_own_level():
    curriculum = Curriculum(tiers=["route", "tour"])
    rows = teach(
        curriculum, lambda row, _: row["tier"] == "route" and row["difficulty"] < 3, 200, 8
    )
    assert curriculum.levels == {"route": 3, "tour": 1}
    assert {(row["tier"], row["difficulty"]) for row in rows[-60:]} == {
        ("route", 1),
        ("route", 2),
        ("route", 3),
        ("tour", 1),
    }


@pytest.mark.slow
@pytest.mark.parametrize(("chance", "rollouts"), [(0.6, 1), (0.75, 8)])
def test_a_noisy_learner_does_not_pass_on_luck(cheap, chance, rollouts):
    teach(curriculum := cheap(), lambda *_: chance, 1000, rollouts)
    assert curriculum.levels == {"route": 1}


def test_a_learner_that_improves_is_followed_past_level_ten(cheap):
    rows = teach(
        curriculum := cheap(), lambda row, n: 0.98 if row["difficulty"] <= n / 150 else 0.2, 2100, 8
    )
    assert curriculum.levels == {"route": 12}
    for n in range(300, 1800, 300):
        assert max(row["difficulty"] for row in rows[:n]) in (n // 150 - 1, n // 150, n // 150 + 1)
    assert {row["difficulty"] for row in rows[-100:]} == {9, 10, 11, 12}


def test_it_takes_eight_prompts_and_not_eight_rollouts(cheap):
    teach(curriculum := cheap(), lambda *_: 1, 7, rollouts=8)
    assert curriculum.levels == {"route": 1}
    teach(curriculum, lambda *_: 1, 1)
    assert curriculum.levels == {"route": 2}


def test_a_subset_with_fixed_tiers_starts_each_at_its_easiest():
    assert Curriculum("route").levels == {"direct": 1, "detour": 1, "trap": 2}


def test_a_resumed_curriculum_goes_on_exactly(cheap):
    first, second = cheap(seed=3), cheap(seed=3)
    teach(first, lambda *_: 0.9, 75, rollouts=2)
    second.load_state_dict(state := json.loads(json.dumps(first.state_dict(), sort_keys=True)))
    assert state["recent"]["route"]
    assert teach(first, lambda *_: 0.93, 200) == teach(second, lambda *_: 0.93, 200)
    assert first.state_dict() == second.state_dict() and first.levels != state["levels"]
    for other, words in ((cheap(), "seed is 3, not 0"), (Curriculum(seed=3), "tiers is")):
        with pytest.raises(gridplan.GridplanError, match=words):
            other.load_state_dict(state)
    with pytest.raises(gridplan.GridplanError, match="not a state"):
        first.load_state_dict({"levels": 3})


def test_a_learner_ten_points_short_seldom_passes_with_one_rollout_a_prompt(cheap):
    curriculum, rng, passed = cheap(), Random(0), 0
    fresh = curriculum.state_dict()
    for _ in range(100):
        curriculum.load_state_dict(fresh)
        for number in range(1000):
            curriculum.observe({"id": number, "tier": "route", "difficulty": 1}, rng.random() < 0.8)
        passed += curriculum.levels["route"] > 1
    assert passed < 10


def test_a_mean_counts_as_its_rollouts(cheap):
    by_mean, single = cheap(), cheap()
    for row in islice(by_mean, 8):
        by_mean.observe(row, 1.0, rollouts=8)
        single.observe(row, 1.0)
    assert (by_mean.levels, single.levels) == ({"route": 2}, {"route": 1})


def test_it_starts_at_the_level_given(cheap):
    assert {row["difficulty"] for row in islice(cheap(start_level=6), 60)} == {3, 4, 5, 6}
    both = Curriculum(tiers=["route", "tour"], start_level={"tour": 3})
    assert both.levels == {"route": 1, "tour": 3}
    for level, words in ((13, "levels 1 to 12"), ({"tour": 2}, "no tier 'tour'")):
        with pytest.raises(gridplan.GridplanError, match=words):
            cheap(start_level=level)


def test_other_processes_draw_the_same_rows_while_the_level_rises(cheap):
    alone, helped = cheap(), cheap(jobs=2)
    assert teach(alone, lambda *_: 1, 60, 8) == teach(helped, lambda *_: 1, 60, 8)
    assert helped.levels["route"] > 2
    helped.close()


def test_a_pickled_curriculum_goes_on_exactly(cheap):
    teach(first := cheap(), lambda *_: 1, 20, 8)
    second = pickle.loads(pickle.dumps(first))
    assert teach(first, lambda *_: 1, 30, 8) == teach(second, lambda *_: 1, 30, 8)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_copy_raises_and_never_repeats_rows(cheap):
    curriculum, context = cheap(), multiprocessing.get_context("fork")
    said = context.SimpleQueue()

    def work():
        try:
            said.put(next(curriculum))
        except gridplan.GridplanError as error:
            said.put(str(error))

    (child := context.Process(target=work)).start()
    child.join()
    assert "a copy in a worker process" in said.get()


@pytest.mark.parametrize("reward", [None, "1", float("nan"), 1.5, -0.1])
def test_a_reward_is_a_rate_of_success(cheap, reward):
    with pytest.raises(gridplan.GridplanError, match="from 0 to 1"):
        (curriculum := cheap()).observe(next(curriculum), reward)


def as_columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def test_trl_pays_quality_and_yet_opens_levels_on_success_alone():
    curriculum, logged = Curriculum(tiers="terrain"), {}
    reward = ObservedReward(curriculum, "quality", False, list)
    rows = list(islice(curriculum, 8))
    lazy = [json.loads(row["answer"])["path"] for row in rows]
    lazy = [json.dumps({"path": path[:2] + path}) for path in lazy]
    assert all(0 < each < 1 for each in reward(lazy, **as_columns(rows)))
    assert {total for _, total, _ in curriculum.state_dict()["recent"]["terrain"]} == {0}
    rows = list(islice(curriculum, 48))
    reward(list(map(solved, rows)), log_metric=logged.__setitem__, **as_columns(rows))
    assert logged == {"level/terrain": 2}


def test_trl_s_checkpoints_hold_the_curriculum(cheap, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "accelerate.utils", SimpleNamespace(gather_object=list))
    monkeypatch.setitem(
        sys.modules,
        "transformers",
        SimpleNamespace(TrainerCallback=object, PreTrainedTokenizerBase=SimpleNamespace),
    )
    first, second = cheap(), cheap()
    given, resumed = trl_curriculum(first), trl_curriculum(second)
    assert isinstance(given["train_dataset"], datasets.IterableDataset)
    rows = list(given["train_dataset"].take(8)) * 8
    given["reward_funcs"][0](list(map(solved, rows)), **as_columns(rows))
    args = SimpleNamespace(output_dir=tmp_path, should_save=True, shuffle_dataset=True)
    (tmp_path / "checkpoint-5").mkdir()
    given["callbacks"][0].on_save(args, state := SimpleNamespace(global_step=5), None)
    resumed["callbacks"][0].on_train_begin(args, state, None)
    assert second.levels == {"route": 2} and next(iter(resumed["train_dataset"])) == next(first)
    with pytest.raises(gridplan.GridplanError, match="shuffle_dataset=False"):
        given["callbacks"][0].on_init_end(args, state, None)
