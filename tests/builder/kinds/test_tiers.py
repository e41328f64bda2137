"""What every tier's sampler must do."""

import json
from random import Random

import numpy as np
import pytest

import gridplan
from gridplan._grading.grading import own_answer_error, read_task
from gridplan_builder import make_task
from gridplan_builder._sampling.strata import VARIANTS, stratum_of
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import fingerprint_of, share_of
from tests.support.building import rows_of
from tests.support.samples import TIERS, sampled, tagged, train_strata

pytestmark = pytest.mark.parametrize(("subset", "tier"), TIERS)


def test_a_sampled_row_is_what_make_task_gives(subset, tier):
    for row in sampled(subset, tier):
        made = make_task(row["kind"], json.loads(row["spec"]))
        assert row == made | {name: row[name] for name in ("tier", "difficulty", "seed")}
        assert not own_answer_error(row)


@pytest.mark.slow
def test_the_seed_alone_rebuilds_a_released_row(subset, tier):
    stored = {
        (row["kind"], row["difficulty"], row["seed"] % VARIANTS): row
        for row in rows_of(None, subset, "train")
        if row["tier"] == tier
    }
    assert len(stored) == len(train_strata(subset, tier))
    for row in stored.values():
        stratum = stratum_of(
            train_strata(subset, tier), row["kind"], row["difficulty"], row["seed"]
        )
        seed = np.array([row["seed"]], np.uint64)
        mark = fingerprint_of(row["kind"], read_task(row).problem)
        assert share_of(mark) == "train"
        assert list(stratum.sampler.sample(stratum, tier, seed, "train")) == [(mark, row)]
        assert not list(stratum.sampler.sample(stratum, tier, seed, "dev"))


def test_baselines_answer_in_the_right_form(subset, tier):
    for row in sampled(subset, tier):
        maker, problem = maker_of(row["kind"]), read_task(row).problem
        lazy = [each for policy in maker.baselines.values() if (each := policy(problem))]
        assert lazy, row["id"]
        for submission in (*lazy, maker.guess(problem, Random(0))):
            assert gridplan.grade(row, tagged(submission)).verdict != "malformed"
