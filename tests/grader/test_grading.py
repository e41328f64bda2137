import json
import sys
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan_builder import make_task
from tests.support.building import run

SPEC = {"board": ["S..", ".#.", "..G"], "max_moves": 8}
ROW = make_task("route-v1", SPEC)


def test_the_outside_cases_hold(reference):
    for case in json.loads((reference.parent / "cases" / "route-replies.json").read_bytes()):
        row = make_task("route-v1", case["spec"])
        result = gridplan.grade(row, case["reply"])
        assert result.verdict == case["verdict"]
        if "executed_moves" in case:
            assert result.metrics["executed_moves"] == case["executed_moves"]
        assert gridplan.score(row, case["reply"]) == (case["verdict"] == "solved")


@pytest.mark.parametrize("reply", [None, "RRDD"])
@pytest.mark.parametrize("judge", [gridplan.grade, gridplan.score])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kind": "route-v9"}, "kind"),
        ({"kind": ["route-v1"]}, "kind"),
        ({"spec": None}, "spec is missing"),
        ({"spec": "{"}, "spec is not JSON"),
        ({"spec": ROW["spec"].replace("G", "S")}, "spec.board has 2 start cells"),
        ({"spec": ROW["spec"].replace(".#.", ".#")}, "spec.board[1]"),
        ({"spec": ROW["spec"].replace("8", "0")}, "spec.max_moves"),
        ({"optimum": "NaN"}, "optimum"),
        ({"optimum": "null"}, "optimum"),
        ({"optimum": "9"}, "optimum"),
    ],
)
def test_a_bad_row_raises_whatever_the_reply(change, words, judge, reply):
    with pytest.raises(ValueError) as raised:
        judge(ROW | change, reply)
    assert ROW["id"] in str(raised.value) and words in str(raised.value)


def test_mistaken_arguments_are_named():
    with pytest.raises(gridplan.GridplanError, match="success, quality, rubric"):
        gridplan.score(ROW, "RRDD", reward="shaped")
    with pytest.raises(gridplan.TaskError, match="mapping"):
        gridplan.score("RRDD", ROW)


def arrives(board, moves):
    cells = {r + c * 1j: x for r, line in enumerate(board) for c, x in enumerate(line) if x != "#"}
    at = next(at for at in cells if cells[at] == "S")
    for move in moves:
        at += {"U": -1, "D": 1, "L": -1j, "R": 1j}[move]
        if cells.get(at) in (None, "G"):
            break
    return cells.get(at) == "G"


@settings(max_examples=500)
@given(st.integers(1, 40), st.integers(2, 40), st.randoms(), st.text("UDLR", max_size=12))
def test_the_score_and_the_grade_agree_with_a_plain_walk(height, width, rng, moves):
    cells = ["#" if index % 7 == 3 else "." for index in range(height * width)]
    start, goal = rng.sample(range(len(cells)), 2)
    cells[start], cells[goal] = "S", "G"
    board = ["".join(cells[at : at + width]) for at in range(0, len(cells), width)]
    spec = json.dumps({"board": board, "max_moves": 10}, separators=(",", ":"))
    row = ROW | {"spec": spec, "optimum": "1"}
    expected = len(moves) <= 10 and arrives(board, moves)
    assert gridplan.score(row, moves) == gridplan.grade(row, moves).success == expected


def test_one_spec_has_one_id_however_it_is_written():
    other = {"max_moves": np.float64(8), "board": tuple(SPEC["board"])}
    text = '{"board":["S..",".#.","..G"],"max_moves":8}'
    mark = sha256(f"route-v1\n{text}".encode()).hexdigest()[:16]
    for row in (ROW, make_task("route-v1", other)):
        assert (row["id"], row["spec"], row["optimum"]) == (f"route-v1-{mark}", text, "4")


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (SPEC | {"max_moves": float("nan")}, "spec.max_moves is nan"),
        (SPEC | {"board": ["S" + "." * 1024 + "G"]}, "at most 1024"),
        (SPEC | {"board": json.loads("[" * 50 + "]" * 50)}, "nested"),
        (SPEC | {"board": [[0] * 3000] * 3000}, "more than 4,000,000 values"),
    ],
)
def test_make_task_refuses_what_is_past_its_limits(spec, words):
    with pytest.raises(gridplan.TaskError, match=words):
        make_task("route-v1", spec)


def test_grading_loads_no_library_but_the_validator():
    source = open_dataset()
    rows = {row["kind"]: row for split in source.splits() for row in source.rows(*split)}
    script = """
import json, sys
before = set(sys.modules)
import gridplan
for row in json.load(sys.stdin):
    assert gridplan.grade(row, f"<answer>{row['answer']}</answer>").success
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(sorted(loaded - sys.stdlib_module_names))
"""
    result = run([sys.executable, "-c", script], input=json.dumps(list(rows.values())))
    assert result.stdout == "['gridplan', 'gridplan_schema', 'jsonschema_rs']\n", result.stderr
