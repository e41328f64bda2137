"""The tier `game` as a game of chance: its deals, its opponents and its reports."""

import json
from random import Random
from statistics import fmean

import pytest

import gridplan
from gridplan._grading.grading import own_answer_error
from gridplan._kinds.carcassonne.game import Match, greedy, with_lapses
from gridplan_builder._kinds.carcassonne.base.sampler import PILE
from gridplan_cli import main
from tests.support.building import rows_of
from tests.support.samples import tagged

GAMES = [row for row in rows_of(None, "play", "dev") if row["tier"] == "game"]


@pytest.fixture
def evaluate(tmp_path, capsys):
    def call(baseline, *words):
        chosen = ["--subset", "play", "--difficulty", "5-6", "--baseline", baseline]
        assert main(["eval", *chosen, "--out", str(tmp_path / baseline), *words]) == 0
        return capsys.readouterr().out

    return call


def test_deals_that_the_reference_player_loses_are_kept_and_checked():
    lost = [row for row in GAMES if int(row["optimum"]) < 0]
    assert len(lost) >= 8 and not gridplan.score(lost[0], tagged(lost[0]["answer"]))
    assert own_answer_error(lost[0]) is None
    assert own_answer_error(lost[0] | {"optimum": "0"}) and own_answer_error(
        lost[0] | {"answer": "[]"}
    )


@pytest.mark.parametrize("percent", [0, 30, 75])
def test_an_opponent_lapses_as_often_as_its_prompt_says(percent):
    lapses = []
    for seed in range(100):
        match = Match(Random(seed).sample(PILE, 12))
        while not match.over:
            lapses.append(with_lapses(lambda _: None, percent)(match.public()) is not None)
            match.play(*greedy(match.public())[:2])
    assert fmean(lapses) == pytest.approx(percent / 100, abs=0.05 if percent else 0)
    row = next(row for row in GAMES if json.loads(row["spec"]).get("lapses", 0) == percent)
    assert (f"in about {percent}% of its turns" in row["prompt"][0]["content"]) == bool(percent)


def test_a_report_compares_games_with_the_reference_player_and_gives_them_no_level(evaluate):
    report = json.loads(evaluate("random", "--json"))
    margins = [int(row["optimum"]) for row in GAMES if row["difficulty"] in (5, 6)]
    games = report["games"]["game"]
    assert list(report["levels"]) == ["fog"] and list(games["difficulties"]) == ["5", "6"]
    assert games["reference_wins"] == fmean(margin > 0 for margin in margins)
    assert games["wins"] == report["tiers"]["game"]["success"]
    own = report["kinds"]["carcassonne-game-v2"]["metrics"]["margin"]
    assert games["difference"] == pytest.approx(own - fmean(margins))
    assert games["interval"][0] < games["difference"] < games["interval"][1] < 0


def test_the_reference_player_is_level_with_itself(evaluate):
    lines = evaluate("solver", "--full").partition("Against the reference player")[2].splitlines()
    assert lines[4].split()[:3] == ["game", "all", "16"] and lines[4].endswith("+0.0 to +0.0")


def test_a_forfeit_is_a_loss_and_has_no_margin(tmp_path, capsys):
    (tmp_path / "replies.jsonl").write_text(json.dumps({"id": GAMES[0]["id"], "reply": ["?"] * 5}))
    assert main(["grade", str(tmp_path / "replies.jsonl"), "--ignore-missing", "--json"]) == 0
    games = json.loads(capsys.readouterr().out)["games"]["game"]
    assert [games[key] for key in ("wins", "finished", "margin", "interval")] == [0, 0, None, None]
