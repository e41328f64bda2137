"""What every kind must do, on the cases in tests/cases."""

import json
from functools import cache
from pathlib import Path
from random import Random

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridplan
from gridplan._grading.grading import own_answer_error
from gridplan._grading.json_text import loads
from gridplan._grading.registry import KINDS
from gridplan_builder import make_task
from gridplan_builder._dataset.kind_checks import check_kind, checked_grade, mutated
from gridplan_builder._tasks.rows import fingerprint_of, read_spec
from gridplan_schema._validation import explain, validator
from tests.support.samples import tagged

CASES = Path(__file__).parents[2] / "cases"
QUALITY = {"solved": 1, "incomplete": 0, "illegal": 0, "malformed": 0, "no_answer": 0}
every_kind = pytest.mark.parametrize("kind", KINDS.built_in)


def cases(kind):
    return json.loads((CASES / f"{kind}.json").read_bytes())


@cache
def rows(kind):
    specs = {json.dumps(case["spec"]): case["spec"] for case in cases(kind)["replies"]}
    return [make_task(kind, spec) for spec in specs.values()]


def answer_value(row):
    return json.loads(row["answer"]) if row["answer"].startswith(("{", "[")) else row["answer"]


def assert_sound(row, reply):
    result = checked_grade(row, reply)
    assert result.metrics.keys() == gridplan.grade(rows(row["kind"])[0], None).metrics.keys()
    assert gridplan.score(row, reply, "quality") == result.quality
    return result


@every_kind
def test_reply_cases(kind):
    jsonschema.validate(cases(kind), cases("cases.schema"))
    for case in cases(kind)["replies"]:
        result = assert_sound(make_task(kind, case["spec"]), case["reply"])
        assert result.verdict == case["verdict"], (case["description"], result)
        assert case.get("detail", "") in result.detail, case["description"]
        expected = dict(case.get("metrics", {}))
        if (quality := case.get("quality", QUALITY.get(case["verdict"]))) is not None:
            expected["quality"] = quality
        found = {"quality": result.quality, **result.metrics}
        assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4), case


@every_kind
def test_symmetric_copies_share_a_canonical_form(kind):
    for case in cases(kind)["symmetric"]:
        same, different = (
            {fingerprint_of(kind, read_spec(kind, spec)[1]) for spec in case[group]}
            for group in ("same", "different")
        )
        assert len(same) == 1 and not same & different, case["description"]


@every_kind
def test_invalid_specs_name_their_fault(kind):
    for case in cases(kind)["invalid"]:
        with pytest.raises(gridplan.TaskError) as raised:
            make_task(kind, case["spec"])
        assert case["error"] in str(raised.value), case["description"]


@every_kind
def test_the_checks_that_any_kind_must_pass(kind):
    specs = [json.loads(row["spec"]) for row in rows(kind)]
    check_kind(kind, specs, trials=100)


@every_kind
@given(reply=st.text() | st.text("{}[](),:\"'`<>/UDLR-01.e ").map(tagged))
def test_junk_never_raises(kind, reply):
    assert_sound(rows(kind)[0], reply)


@every_kind
def test_a_corrupted_spec_is_solved_or_refused(kind):
    rng, refused = Random(0), 0
    for row in rng.choices(rows(kind), k=300):
        try:
            made = make_task(kind, mutated(json.loads(row["spec"]), rng))
        except gridplan.TaskError as error:
            assert "spec" in str(error)
            refused += 1
        else:
            assert not own_answer_error(made)
    assert refused > 100


@every_kind
@pytest.mark.parametrize("column", ["spec", "optimum"])
def test_a_corrupted_row_is_graded_or_named(kind, column):
    rng, refused = Random(0), 0
    for row in rng.choices(rows(kind), k=200):
        broken = {**row, column: json.dumps(mutated(json.loads(row[column]), rng))}
        try:
            gridplan.score(broken, tagged(row["answer"]))
        except gridplan.TaskError as error:
            assert row["id"] in str(error)
            refused += 1
    assert refused > 50


@every_kind
def test_the_two_validators_agree(kind):
    rng = Random(0)
    for row in rng.choices(rows(kind), k=100):
        values = {"spec": loads(row["spec"]), "optimum": loads(row["optimum"])}
        for part, value in {**values, "answer": answer_value(row)}.items():
            name, value = f"{kind}.{part}", mutated(value, rng)
            verdict = validator(name)(value)
            assert verdict == (not explain(name, value, part)), value
