"""The base game's rules against the results of an outside engine."""

import json

import pytest

import gridplan
from gridplan._kinds.carcassonne.base import parse
from gridplan._kinds.carcassonne.game import Match
from gridplan._kinds.carcassonne.shared.game import majority
from gridplan._kinds.carcassonne.shared.tiles import COPIES, PORTS, rotations_of, tile_of
from gridplan_builder import make_task
from gridplan_builder._kinds.carcassonne.base.sampler import spec_of
from tests.support.samples import tagged

KIND = "carcassonne-base-v1"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def positions(reference):
    found = lines(reference / "carcassonne-positions.jsonl")
    assert len(found) == 200
    names = ("placed", "meeples", "scores", "to_move")
    return [
        (each, {name: each[name] for name in names} | {"tiles": [each["hand"]]}) for each in found
    ]


def test_the_tiles(reference):
    expected = json.loads((reference / "carcassonne-tiles.json").read_bytes())["tiles"]
    assert list(COPIES) == list(expected) and sum(COPIES.values()) == 72
    for letter, theirs in expected.items():
        tile = tile_of(letter, 0)

        def ports(segment):
            halves = segment.kind == "field"
            return [PORTS[port] for port in segment.ports if (port % 3 != 1) == halves]

        def of_kind(kind, tile=tile):
            return [segment for segment in tile.segments if segment.kind == kind]

        fields = [(ports(s), [ports(tile.segments[i]) for i in s.beside]) for s in of_kind("field")]
        assert sorted(fields) == sorted(
            (field["halves"], [theirs["cities"][index] for index in field["borders_cities"]])
            for field in theirs.pop("fields")
        )
        assert theirs == {
            "count": COPIES[letter],
            "edges": tile.edges,
            "cities": list(map(ports, of_kind("city"))),
            "roads": list(map(ports, of_kind("road"))),
            "pennant": any(segment.pennant for segment in tile.segments),
            "cloister": bool(of_kind("cloister")),
            "distinct_rotations": len(rotations_of(letter)),
        }


def test_every_placement_completion_option_and_score(positions):
    for theirs, spec in positions:
        position = parse(spec)
        assert position.standing == theirs["scores_if_ended_now"], theirs["id"]
        period = 90 * len(rotations_of(theirs["hand"]))
        assert [legal["at"] for legal in theirs["legal"]] == sorted(
            [row, column, same]
            for row, column, rotation in position.placements()
            for same in range(rotation, 360, period)
        )
        for legal in theirs["legal"]:
            change = position.place(*legal["at"])
            options = [each for each in position.margins(change) if each is not None]
            assert (
                sorted(change.tile.segments[each].name for each in options)
                == legal["meeple_options"]
            )
            held = position.completions(change, None)
            completes = [
                [each.kind, each.points, list(majority(held[each])) if each in held else []]
                for each in {*change.own, *change.became.values()}
                if each.completed
            ]
            assert sorted(completes) == sorted(legal["completes"]), (theirs["id"], legal)
            if "scores_after" in legal:
                assert position.play(change, None).scores == legal["scores_after"]


def test_every_position_makes_a_task_with_the_engines_moves(positions):
    for theirs, spec in positions:
        row = make_task(KIND, spec)
        options = {tuple(each["at"]): len(each["meeple_options"]) for each in theirs["legal"]}
        moves = json.loads(row["optimum"])["moves"]
        assert len(moves) * 4 == len(options) * len(rotations_of(theirs["hand"]))
        assert all(len(move[4:]) == options[tuple(move[:3])] for move in moves), theirs["id"]
        assert gridplan.grade(row, tagged(row["answer"])).success


def test_the_final_scores_of_whole_games(reference):
    games = lines(reference / "carcassonne-games.jsonl")
    assert len(games) == 120
    for game in games:
        hand = [move[1] for move in game["moves"]]
        start = {"placed": [["D", 0, 0, 0]], "meeples": [], "scores": [0] * game["players"]}
        position = parse(start | {"to_move": 0, "tiles": hand[:1]}).holding(*hand)
        for player, _, row, column, rotation, meeple in game["moves"]:
            assert position.to_move == player
            change, last = position.place(row, column, rotation), position
            position = position.play(change, position.meeple_on(change, meeple))
        final = list(game["final_scores"])
        assert position.standing == final
        move = json.dumps({"row": row, "col": column, "rotation": rotation, "meeple": meeple})
        graded = gridplan.grade(make_task(KIND, spec_of(last)), move)
        assert graded.metrics["margin"] == final.pop(player) - max(final)


def test_whole_games_through_an_episode_s_match(reference):
    for game in lines(reference / "carcassonne-games.jsonl"):
        match = Match([move[1] for move in game["moves"]], game["players"])
        for player, _, row, column, rotation, meeple in game["moves"]:
            assert (match.position.to_move, match.over) == (player, False)
            change = match.position.place(row, column, rotation)
            match.play(change, match.position.meeple_on(change, meeple))
        assert match.over and match.position.standing == game["final_scores"]
