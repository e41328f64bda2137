"""The geospatial rubric and its heuristics for prose."""

import json

import pytest

import gridplan
from gridplan._grading.prose import explanation
from gridplan._grading.rules import Task
from gridplan._kinds.geo.shared import rubric as prose
from gridplan._kinds.geo.shared.rubric import WEIGHTS, band, plan_outcome
from gridplan_builder import make_task
from gridplan_builder._kinds.geo.shared.reasoning import ESSAY
from tests.support.samples import sampled, tagged

TIERS = ("basic", "terrain", "diagonal", "elevation", "multi-objective")
PROSE_PARTS = ("algorithm_reasoning", "geospatial_concepts", "domain_depth")
RING = {"grid": ["...", ".#.", "..."], "start": [0, 0], "goal": [0, 2], "neighbours": 4}
DETOUR = '{"path": [[0,0], [1,0], [2,0], [2,1], [2,2], [1,2], [0,2]], "cost": 6}'


def metrics(row, reply):
    return gridplan.grade(row, reply).metrics


@pytest.mark.parametrize("tier", TIERS)
def test_a_perfect_reply_reaches_one(tier):
    for row in sampled("geo", tier):
        assert gridplan.score(row, ESSAY + tagged(row["answer"]), "rubric") == 1, row["id"]


@pytest.mark.parametrize("tier", TIERS)
def test_keywords_earn_nothing_without_a_right_answer(tier):
    rows = [row for row in sampled("geo", tier) if row["optimum"] != "null"]
    for row in rows:
        assert gridplan.score(row, ESSAY, "rubric") == 0
        other = next(each for each in rows if each is not row and each["kind"] == row["kind"])
        found = metrics(row, ESSAY + tagged(other["answer"]))
        assert found["rubric"] <= 0.2
        assert [name for name in WEIGHTS if found[name]] == ["answer_format_compliance"]


def test_parts_that_do_not_apply_are_left_out():
    journey = RING | {"time": [[1] * 3] * 3, "risk": [[1] * 3] * 3}
    del journey["neighbours"]
    for kind, spec, expected in (
        ("pareto-v1", journey, 0.55),
        ("grid-path-v1", RING, 0.55 / 0.9),
        ("grid-path-v1", RING | {"grid": [".#."]}, 0.3 / 0.65),
    ):
        row = make_task(kind, spec)
        assert gridplan.score(row, tagged(row["answer"]), "rubric") == pytest.approx(expected)


def test_prose_is_multiplied_by_quality():
    found = metrics(make_task("grid-path-v1", RING), ESSAY + tagged(DETOUR))
    assert [found[name] for name in PROSE_PARTS] == pytest.approx([1 / 3] * 3)


def test_words_in_the_thinking_or_inside_the_answer_do_not_count():
    row = make_task("grid-path-v1", RING)
    stuffed = json.dumps(json.loads(row["answer"]) | {"note": ESSAY})
    for reply in (f"<think>{ESSAY}</think>{tagged(row['answer'])}", tagged(stuffed), stuffed):
        assert gridplan.grade(row, reply).success
        assert not any(metrics(row, reply)[name] for name in PROSE_PARTS)


@pytest.mark.parametrize(
    ("words", "neighbours", "mark"),
    [
        ("I used BFS.", 4, 0.5),
        ("I used BFS, in O(V + E).", 4, 1),
        ("I used BFS, in O(V + E).", 8, 0),
        ("A* takes O(E log V).", 8, 1),
        ("The **area** takes O(n).", 8, 0),
    ],
)
def test_the_algorithm_must_suit_the_task(words, neighbours, mark):
    row = make_task("grid-path-v1", RING | {"neighbours": neighbours})
    assert metrics(row, words + tagged(row["answer"]))["algorithm_reasoning"] == mark


def test_criteria_must_be_set_against_each_other():
    criteria = ("time",), ("risk",)
    assert prose.multi_objective_reasoning("time. but so on", criteria) == 0.25
    assert prose.multi_objective_reasoning("time matters. risk too, but less", criteria) == 0.5
    assert prose.multi_objective_reasoning("it trades time for risk", criteria) == 1


def test_depth_counts_the_tasks_own_terms_in_explanatory_sentences():
    terms = prose.rotated_terms("a spec")
    others = [term for term in prose.TERM_POOL if term not in terms]
    assert (len(set(prose.TERM_POOL)), len(set(terms))) == (25, 10)
    assert len({frozenset(prose.rotated_terms(f"spec {n}")) for n in range(500)}) == 25

    def depth(words):
        sentences = (f"the {each} is of use here because it helps." for each in words)
        return prose.domain_depth(" ".join(sentences), "a spec")

    marks = [depth(terms[:count]) for count in range(6)]
    assert marks == pytest.approx([0, 0.105, 0.5, 0.895, 1, 1], abs=0.001)
    assert depth(others) == prose.domain_depth(" ".join(terms), "a spec") == 0
    assert depth([" ".join(terms)]) == depth(terms[:2] * 5) == marks[2]


def test_only_the_end_of_a_long_explanation_is_read():
    text = explanation("dijkstra " + "x" * 10**6 + tagged("{}"))
    assert len(text) == 8000 and "dijkstra" not in text


def test_bands():
    claims = (100, 99, 101.5, 95, 110, 80, 121, None)
    assert [band(claim, 100) for claim in claims] == [1, 1, 0.75, 0.75, 0.5, 0.25, 0, 0]


def test_a_claim_earns_no_more_than_the_replay_bears_out():
    task, answer = Task(None, 100, '{"path": [1, 2, 3]}', ""), {"path": [1, 2, 4, 5], "cost": 100}

    def marks(achieved, **options):
        found = plan_outcome(task, answer, achieved, lambda plan: plan["path"], **options)
        return found.quality, found.cost_accuracy, found.overlap

    assert marks(108) == (100 / 108, 0.5, 0.4)
    assert marks(92, maximise=True) == (0.92, 0.5, 0.4)
    assert marks(100 + 1e-7) == (1, 1, 1)
