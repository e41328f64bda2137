"""Both kinds against an oracle that reads only the prompt, and what the tiers promise."""

import json
import re
from random import Random
from statistics import fmean

import pytest

import gridplan
from gridplan._grading.grading import read_task
from gridplan._kinds.carcassonne.edges import TYPES
from gridplan._kinds.carcassonne.shared.rubric import values_of
from gridplan._kinds.carcassonne.shared.tiles import COPIES, EDGES
from gridplan_builder import make_task
from gridplan_builder._kinds.carcassonne.base import sampler
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import fingerprint_of, read_spec
from gridplan_builder._tasks.views import draw
from gridplan_schema import load_schema
from tests.support.oracles import carcassonne as oracle
from tests.support.samples import sampled, tagged

BASE = "carcassonne-base-v1"
TIERS = ("edges", "endgame", "lookahead")
MIRRORED = {"E": "W", "Nw": "Ne", "En": "Wn", "Es": "Ws", "Se": "Sw"}
MIRRORED |= {far: near for near, far in MIRRORED.items()}
TURNED = dict(zip("NESWnesw", "ESWNeswn", strict=True))
# The rotation at which a tile's mirror image, east for west, lies when the tile is at 0.
MIRROR_TURN = dict.fromkeys([*"IMNOP", "City Edge"], 90) | dict.fromkeys(["V", "Road Bend"], 270)


def rows_of(tier):
    return sampled("carcassonne", tier, {"edges": 8, "endgame": 3, "lookahead": 1}[tier])


def prompt_of(row):
    return row["prompt"][0]["content"]


def reply(*move):
    return tagged(json.dumps(dict(zip(("row", "col", "rotation", "meeple"), move, strict=False))))


def played(seed, tiles, players=2, left=1):
    game = sampler.play_randomly(Random(seed), tiles, players)
    while not any(game.placements()):
        game = game.holding(*game.hand[1:])
    return sampler.spec_of(game.holding(*game.hand[:left]))


def assert_agrees_with_minimax(row):
    expected = oracle.margins(prompt_of(row))
    assert sorted(values_of(json.loads(row["optimum"]))) == sorted(expected.values())
    for move, margin in expected.items():
        graded = gridplan.grade(row, reply(*move))
        assert graded.verdict != "illegal" and graded.metrics["margin"] == margin, move
        assert graded.success == (margin == max(expected.values()))
    return expected


def test_every_cell_and_rotation_of_the_edges_game():
    for row in rows_of("edges")[::3]:
        expected = oracle.edge_scores(prompt_of(row))
        cells = {(r + d, c + e) for r, c, _ in expected for d in (-1, 0, 1) for e in (-1, 0, 1)}
        for move in ((*cell, rotation) for cell in cells for rotation in (0, 90, 180, 270)):
            graded = gridplan.grade(row, reply(*move))
            assert graded.metrics["score"] == expected.get(move, 0)
            assert (graded.verdict == "illegal") == (move not in expected)
            assert graded.success == (expected.get(move) == max(expected.values()))


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_a_last_tile_agrees_with_the_oracle(players):
    for tiles in (1, 7, 20, 45, 68):
        assert_agrees_with_minimax(make_task(BASE, played(players, tiles, players)))


def test_the_search_agrees_with_plain_minimax():
    for seed in range(7):
        assert_agrees_with_minimax(make_task(BASE, played(seed, 1 + seed, left=2)))


def test_on_lookahead_every_move_that_is_best_for_one_turn_loses_margin():
    for row in rows_of("lookahead"):
        spec = json.loads(row["spec"])
        alone = oracle.margins(prompt_of(make_task(BASE, spec | {"tiles": spec["tiles"][:1]})))
        for move in (move for move in alone if alone[move] == max(alone.values())):
            assert gridplan.grade(row, reply(*move)).verdict == "suboptimal"
    assert_agrees_with_minimax(rows_of("lookahead")[0])


@pytest.mark.parametrize("tier", TIERS)
def test_few_moves_are_best_and_the_boards_are_of_the_stated_size(tier):
    rows = rows_of(tier)
    chances = maker_of(rows[0]["kind"]).split_baselines["random legal move"](rows, rows)
    assert max(chances) <= (0.25 if tier == "edges" else 0.1)
    for row in rows:
        assert 3 <= len(json.loads(row["spec"])["placed"]) <= (6 if tier == "edges" else 30)


def test_the_surveys_count_what_the_oracle_counts():
    rows = rows_of("endgame")[:6]
    surveys, solving = maker_of(BASE).split_baselines, []
    for row, chance in zip(rows, surveys["random legal move"](rows, []), strict=True):
        margins = oracle.margins(prompt_of(row))
        solving.append([move for move in margins if margins[move] == max(margins.values())])
        assert chance == len(solving[-1]) / len(margins)
    rows.append(rows[0])
    best = max(
        sum(gridplan.score(row, reply(*move)) for row in rows) for s in solving for move in s
    )
    assert 2 <= best <= sum(surveys["best fixed answer"](rows, [])) < len(rows)


@pytest.mark.parametrize("tier", TIERS)
def test_an_essay_with_the_answer_to_another_task_earns_little(tier):
    rows = rows_of(tier)
    essay = maker_of(rows[0]["kind"]).essay
    assert gridplan.score(rows[0], essay + tagged(rows[0]["answer"]), "rubric") == 1
    earned = [
        gridplan.score(row, essay + tagged(other["answer"]), "rubric")
        for row in rows
        for other in rows
        if other is not row
    ]
    assert fmean(earned) <= 0.3


def moved(spec, mirror):
    """The spec mirrored east for west, or turned clockwise; and shifted, reordered and reseated."""

    def cell(row, column):
        return (row + 3, -column) if mirror else (column, 5 - row)

    def letter(name):
        return {"J": "K", "K": "J"}.get(name, name) if mirror else name

    def segment(name):
        kind, colon, port = name.partition(":")
        return (
            kind + colon + (MIRRORED.get(port, port) if mirror else "".join(map(TURNED.get, port)))
        )

    placed = [
        [
            letter(name),
            *cell(r, c),
            (MIRROR_TURN.get(name, 0) - turn if mirror else turn + 90) % 360,
        ]
        for name, r, c, turn in reversed(spec["placed"])
    ]
    if "tile" in spec:
        return spec | {"placed": placed}
    seats = len(spec["scores"])
    return {
        "placed": placed,
        "meeples": [
            [(p + 1) % seats, *cell(r, c), segment(s)] for p, r, c, s in spec["meeples"][::-1]
        ],
        "scores": spec["scores"][-1:] + spec["scores"][:-1],
        "to_move": (spec["to_move"] + 1) % seats,
        "tiles": list(map(letter, spec["tiles"])),
    }


def test_every_symmetric_copy_has_the_same_form_and_values():
    rows = [*rows_of("edges")[::4], *rows_of("endgame"), *rows_of("lookahead")[:2]]
    rows += [make_task(BASE, played(1, tiles, 5)) for tiles in (1, 2, 69)]
    marks = set()
    for row in rows:
        spec, kind = json.loads(row["spec"]), row["kind"]
        marks.add(mark := fingerprint_of(kind, read_task(row).problem))
        for step in range(8):
            spec = moved(spec, mirror=step % 4 == 3)
            assert fingerprint_of(kind, read_spec(kind, spec)[1]) == mark
        mirrored = json.loads(make_task(kind, moved(spec, mirror=True))["optimum"])
        assert sorted(values_of(mirrored)) == sorted(values_of(json.loads(row["optimum"])))
    assert len(marks) == len(rows)


@pytest.mark.parametrize("tier", TIERS)
def test_an_optimum_that_is_not_the_specs_is_refused(tier):
    row, other = rows_of(tier)[:2]
    optimum = json.loads(row["optimum"])
    raised = [[*move[:3], *(value + 1 for value in move[3:])] for move in optimum["moves"]]
    for wrong in (
        json.loads(other["optimum"]),
        optimum | {"moves": optimum["moves"][1:]},
        optimum | {"best": optimum["best"] + 1},
        optimum | {"best": optimum["best"] + 1, "moves": raised},
    ):
        with pytest.raises(gridplan.TaskError, match="optimum does not belong"):
            gridplan.grade(row | {"optimum": json.dumps(wrong)}, None)


def test_the_opponents_reply_is_checked():
    row = rows_of("lookahead")[0]
    optimum = json.loads(row["optimum"])
    del optimum["reply"]
    for wrong, cause in (({}, "lacks"), ({"reply": [0, 0, 0, None]}, "already holds")):
        with pytest.raises(gridplan.TaskError, match=cause):
            gridplan.grade(row | {"optimum": json.dumps(optimum | wrong)}, None)


def test_a_picture_shows_the_tiles_the_meeples_and_both_moves():
    spec = {"placed": [["M", 0, 0, 0], ["A", 1, 0, 0]], "meeples": [[1, 1, 0, "cloister"]]}
    row = make_task(BASE, spec | {"scores": [0, 0], "to_move": 0, "tiles": ["E"]})
    drawing = draw(row, reply(0, 1, 270, None))
    for glyphs in ("!###...", "...^1..", "*******", "X#......X", "west side is city"):
        assert glyphs in drawing.text
    assert drawing.svg.count("<circle") == 3


def test_the_schemas_describe_the_right_tiles():
    base, edges = (
        load_schema(f"carcassonne-{kind}-v1.spec")["$defs"]["tile"] for kind in ("base", "edges")
    )
    assert all(f"{each} {EDGES[each]} ({COPIES[each]})" in base["description"] for each in COPIES)
    assert re.findall(r"[CRF]{4}", edges["description"]) == [TYPES[name] for name in edges["enum"]]
