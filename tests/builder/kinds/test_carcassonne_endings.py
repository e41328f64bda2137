"""`carcassonne-base-v2`, against plain minimax."""

import json
from itertools import combinations
from random import Random

import pytest

import gridplan
from gridplan._grading.grading import read_task
from gridplan._kinds.carcassonne.shared.game import Position
from gridplan._kinds.carcassonne.shared.layout import Table
from gridplan_builder import draw, make_task
from gridplan_builder._kinds.carcassonne.base.sampler import play_randomly, spec_of
from gridplan_builder._kinds.carcassonne.base_v2 import minimax
from gridplan_builder._tasks.rows import fingerprint_of
from tests.support.oracles.carcassonne import margins
from tests.support.samples import tagged


def played(seed, placed, tiles):
    game = play_randomly(Random(seed), placed, 2)
    return spec_of(game.holding(*game.hand[:tiles]))


def on_a_table(seed):
    """Up to seven tiles for four cells, with meeples in plenty or running out."""
    table = Table(-2, -2, 1, 1 + seed % 2)
    game = play_randomly(Random(seed), 12 + 4 * (seed % 2), 2, seed % 3, table)
    position = game.holding(*game.hand[: 6 + seed % 2]).drawn()
    return len(position.hand) > 3 and spec_of(position) | {"table": list(table)}


ONE_CITY = {
    "placed": [["C", 0, 0, 0]],
    "meeples": [[1, 0, 0, "city:N"]],
    "scores": [3, 0],
    "to_move": 0,
}
POSITIONS = [
    *(played(seed, 1 + seed % 2, 3) for seed in range(4)),
    *(ONE_CITY | {"tiles": list(hand)} for hand in ("RXE", "RQX", "QUXR", "RXQN", "SXUT")),
    *filter(None, map(on_a_table, range(14))),
]


def slow_with_four_tiles(spec):
    return pytest.param(spec, marks=[pytest.mark.slow] if len(spec["tiles"]) >= 4 else [])


@pytest.mark.parametrize(
    "spec", list(map(slow_with_four_tiles, POSITIONS)), ids=lambda spec: "".join(spec["tiles"])
)
def test_plain_minimax_on_the_prompt_agrees_on_every_move(spec):
    row = make_task("carcassonne-base-v2", spec)
    true = margins(row["prompt"][0]["content"])
    best = max(true.values())
    for (at, column, rotation, meeple), margin in true.items():
        move = {"row": at, "col": column, "rotation": rotation, "meeple": meeple}
        result = gridplan.grade(row, tagged(json.dumps(move)))
        assert (result.success, result.metrics["margin"]) == (margin == best, max(margin, best - 3))


@pytest.mark.slow
@pytest.mark.parametrize("spec", POSITIONS[:4], ids=lambda spec: "".join(spec["tiles"]))
def test_a_shortlist_succeeds_when_plain_minimax_gives_it_the_largest_sum(spec):
    row = make_task("carcassonne-base-v2", spec | {"shortlist": 2})
    true = margins(row["prompt"][0]["content"])
    pairs = [pair for pair in combinations(true, 2) if pair[0][:2] != pair[1][:2]]
    pairs.sort(key=lambda pair: -sum(map(true.get, pair)))
    for pair in (*pairs[:30], *Random(0).sample(pairs, 30)):
        moves = [dict(zip(("row", "col", "rotation", "meeple"), m, strict=True)) for m in pair]
        moves = [move | {"score": true[key]} for move, key in zip(moves, pair, strict=True)]
        result = gridplan.grade(row, tagged(json.dumps({"moves": moves})))
        best = sum(map(true.get, pair)) == sum(map(true.get, pairs[0]))
        assert result.verdict == ("solved" if best else "suboptimal")


def plain_margin(position):
    """Minimax with no pruning, each position tallied afresh."""
    position = position.drawn()
    position = Position(
        position.board, position.meeples, position.scores, position.to_move, position.hand
    )
    if len(position.hand) <= 1:
        lead = position.standing[position.to_move] - position.standing[1 - position.to_move]
        return (
            max((move.value for move in position.moves()), default=lead) if position.hand else lead
        )
    return max(-plain_margin(position.play(move.change, move.meeple)) for move in position.moves())


def test_pruning_changes_no_released_margin():
    rows = gridplan.load_tasks("ladder", tiers="carcassonne", difficulty=6)
    for row in rows.select(range(3)):
        assert plain_margin(read_task(row).problem) == json.loads(row["optimum"])["best"]


@pytest.mark.parametrize("level", [7, 8, 10])
def test_a_shortlist_must_state_each_value(level):
    row = gridplan.load_tasks("ladder", tiers="carcassonne", difficulty=level)[0]
    moves = json.loads(row["answer"])["moves"]
    # The sum stays right, so each value must be checked.
    moves[0]["score"], moves[1]["score"] = moves[0]["score"] + 1, moves[1]["score"] - 1
    result = gridplan.grade(row, tagged(json.dumps({"moves": moves})))
    assert (result.success, result.verdict) == (False, "wrong")
    assert result.quality == pytest.approx(1 - 0.2 / len(moves))
    assert f"is worth {moves[0]['score'] - 1}, not {moves[0]['score']}" in result.detail
    del moves[0]["score"]
    assert gridplan.grade(row, tagged(json.dumps({"moves": moves}))).verdict == "malformed"


def test_a_picture_reads_a_quoted_score_as_the_grader_does():
    row = gridplan.load_tasks("ladder", tiers="carcassonne", difficulty=6)[0]
    moves = json.loads(row["answer"])["moves"]
    for errors in (0, 1):
        moves[0]["score"] += errors
        quoted = [move | {"score": str(move["score"])} for move in moves]
        reply = tagged(json.dumps({"moves": quoted}))
        assert gridplan.grade(row, reply).success == (not errors)
        assert draw(row, reply).text.count("not the score given") == errors


def test_a_table_binds_moves_and_tells_tasks_apart():
    spec = {"placed": [["D", 0, 0, 0]], "meeples": [], "scores": [0, 0], "to_move": 0}
    spec |= {"tiles": list("UVB")}
    tables = {"west": [-1, -2, 1, 0], "east": [-1, 0, 1, 2], "south": [0, -1, 2, 1]}
    rows = {k: make_task("carcassonne-base-v2", spec | {"table": v}) for k, v in tables.items()}
    marks = {k: fingerprint_of(row["kind"], read_task(row).problem) for k, row in rows.items()}
    assert marks["west"] == marks["east"] != marks["south"]
    move = tagged('{"row": 0, "col": 1, "rotation": 90}')
    assert "is off the table" in gridplan.grade(rows["west"], move).detail
    with pytest.raises(gridplan.TaskError, match=r"which is off spec\.table"):
        make_task("carcassonne-base-v2", spec | {"table": [1, 1, 3, 3]})


@pytest.mark.parametrize("table", [{}, {"table": [-2, -2, 2, 2]}])
def test_many_tiles_with_much_room_are_refused_unsolved(table):
    with pytest.raises(gridplan.TaskError, match="need a table with at most 20 empty cells"):
        make_task("carcassonne-base-v2", played(0, 2, 5) | table)


@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_PLACEMENTS", "50 placements,"), ("MAX_HELD", "50 placements held")]
)
def test_a_search_past_a_limit_is_refused_and_never_guessed(monkeypatch, limit, words):
    monkeypatch.setattr(minimax, limit, 50)
    with pytest.raises(gridplan.TaskError, match=words):
        make_task("carcassonne-base-v2", played(0, 9, 4))


def test_forgetting_positions_to_save_memory_changes_no_value(monkeypatch):
    whole, roots = make_task("carcassonne-base-v2", spec := played(0, 4, 3)), []
    monkeypatch.setattr(minimax, "MAX_HELD", 900)
    start = minimax.Tree.__init__
    monkeypatch.setattr(
        minimax.Tree,
        "__init__",
        lambda tree, board: (roots.append(len(board.tiles)), start(tree, board))[1],
    )
    assert make_task("carcassonne-base-v2", spec) == whole and roots.count(4) > 1
