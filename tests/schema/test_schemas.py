import json
from random import Random

import pytest
from jsonschema import Draft202012Validator

from gridplan._data.dataset import open_dataset
from gridplan._data.splits import SPLITS
from gridplan._grading.registry import KINDS
from gridplan_builder._dataset.kind_checks import mutated
from gridplan_builder._generate.recipe import load_recipe
from gridplan_schema import load_schema, schema_names
from gridplan_schema._validation import explain, validator
from tests.support.building import rows_of


def verdicts(name, value):
    return {validator(name)(value), not explain(name, value, "")}


def test_every_kind_has_its_three_schemas():
    of_kinds = {
        f"{kind}.{part}" for kind in KINDS.built_in for part in ("spec", "answer", "optimum")
    }
    assert set(schema_names()) == of_kinds | {"row", "manifest", "recipe"}


@pytest.mark.parametrize("name", schema_names())
def test_it_is_a_2020_12_schema_that_both_validators_take(name):
    assert load_schema(name)["$schema"] == Draft202012Validator.META_SCHEMA["$id"]
    Draft202012Validator.check_schema(load_schema(name))
    assert verdicts(name, True) == {False}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["row", "manifest", "recipe"])
def test_the_validators_agree_on_corrupted_values(name):
    value = {"row": rows_of(None)[0], "manifest": open_dataset().manifest, "recipe": load_recipe()}
    assert verdicts(name, value[name]) == {True}
    rng = Random(0)
    found = {frozenset(verdicts(name, mutated(value[name], rng))) for _ in range(200)}
    assert found == {frozenset([True]), frozenset([False])}


def test_the_libraries_blind_spots_are_closed():
    assert verdicts("route-v1.answer", "UD\n") == {False}
    answer = {"path": [[0, 0]], "cost": float("nan")}
    assert explain("grid-path-v1.answer", answer, "answer")


def test_the_schemas_name_the_splits_of_the_table():
    recipe, manifest = (json.dumps(load_schema(name)) for name in ("recipe", "manifest"))
    for split in (*SPLITS, "validation"):
        assert (f'"{split}"' in manifest) == (split in SPLITS)
        assert (f'"{split}"' in recipe) == (split in SPLITS and split != "test")
