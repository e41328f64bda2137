import json
from xml.etree import ElementTree

import pytest

from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import has_turns
from gridplan_builder import draw, make_task
from gridplan_builder._drawing.scene import FAILURE, FREE_FILL, OPTIMAL, PLAN, Label, Scene, Square
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._drawing.terminal import to_terminal
from gridplan_builder._tasks.views import scene_of
from gridplan_cli import main
from tests.support.building import RELEASED_KINDS, rows_of

ROW = make_task("route-v1", {"board": ["S#G", ".#.", "..."], "max_moves": 8})


def test_the_terminal_shows_the_plan_over_the_optimum_and_marks_the_failure():
    assert draw(ROW, "DDRU").text.splitlines() == [
        "      0 1 2",
        "   0  S # G",
        "   1  ↓ X *",
        "   2  → ↑ *",
        "* optimal   arrows: the reply   X where it fails",
        "illegal: move 4 hits the wall at row 1, column 1",
    ]


@pytest.mark.parametrize(
    ("reply", "colours"),
    [(None, {OPTIMAL}), ("DDRRUU", {OPTIMAL, PLAN}), ("U", {OPTIMAL, PLAN, FAILURE})],
)
def test_a_notebook_gets_the_svg(reply, colours):
    strokes = {each.get("stroke") for each in ElementTree.fromstring(draw(ROW, reply)._repr_svg_())}
    assert strokes & {OPTIMAL, PLAN, FAILURE} == colours


def test_text_in_a_scene_stays_text():
    hostile = "<script>\x1b[2J\x00&"
    scene = Scene([[Square(FREE_FILL, "\x1b", hostile)]], [Label((0, 0), hostile)], notes=[hostile])
    texts = [each.text for each in ElementTree.fromstring(to_svg(scene))]
    assert texts.count("<script>\\x1b[2J\\x00&") == 3
    assert "\x1b" not in to_terminal(scene)


@pytest.mark.parametrize("kind", RELEASED_KINDS)
def test_show_draws_every_kind_both_ways(kind, tmp_path, capsys):
    assert main(["show", kind, "--reply", "<answer>{}</answer>"]) == 0
    lines = capsys.readouterr().out.splitlines()
    verdict = "incomplete: " if has_turns(kind) else "malformed: "
    assert lines[0].startswith(kind) and any(line.startswith(verdict) for line in lines)
    assert main(["show", kind, "--out", str(tmp_path / "task.svg")]) == 0
    assert len(ElementTree.parse(tmp_path / "task.svg").getroot()) > 4


def test_show_finds_a_train_task_or_says_that_there_is_none(capsys):
    row = rows_of(None, "route-large", "train")[700]
    assert main(["show", row["id"], "--prompt"]) == 0
    assert row["prompt"][0]["content"] in capsys.readouterr().out
    assert main(["show", row["id"], "--subset", "route"]) == 1
    assert "has no task" in capsys.readouterr().err


def ladder_row(tier, level):
    rows = open_dataset().rows("ladder", "dev")
    return next(row for row in rows if (row["tier"], row["difficulty"]) == (tier, level))


def test_a_failed_tour_shows_its_order_its_repeated_steps_and_the_sites_that_it_misses():
    row = ladder_row("tour", 4)
    path, sites = json.loads(row["answer"])["path"], json.loads(row["spec"])["sites"]
    twice = scene_of(row, json.dumps({"path": path[:2] + path}))
    texts = [marker.text for marker in twice.markers]
    assert twice.directed and "x2" in texts and {str(n + 1) for n in range(len(sites))} < set(texts)
    short = scene_of(row, json.dumps({"path": [*path[:2], path[0]]}))
    missed = [list(it.at) for it in short.markers if it.colour == FAILURE]
    assert missed == [at for at in sites if at != path[1]] and short.failure is None


def test_a_shortlist_is_drawn_whole_and_only_its_mistakes_are_marked():
    row = ladder_row("carcassonne", 8)
    best = json.loads(row["answer"])["moves"]
    worst = min(
        json.loads(row["optimum"])["moves"],
        key=lambda move: (any(move[:2] == [it["row"], it["col"]] for it in best), move[3]),
    )
    mistake = dict(zip(("row", "col", "rotation"), worst, strict=False)) | {
        "meeple": None,
        "score": 0,
    }
    scene = scene_of(row, json.dumps({"moves": [*best[:2], mistake]}))
    marked = [tuple(map(round, it.at)) for it in scene.markers if it.text == "x"]
    assert (len(scene.optimal), len(scene.plan), marked) == (3, 3, [tuple(worst[:2])])
