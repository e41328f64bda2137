"""Episodes on the command line: eval, grade and play."""

import csv
import io
import json
from collections import Counter

import pytest

from gridplan_cli import main
from tests.support.chat_server import Reply, chat_server
from tests.support.playing import (
    TOO_LONG,
    expected_verdicts,
    fated_server,
    four_fates,
    play_rows,
    played,
)
from tests.support.rollouts import first_rows, traces_in

ROWS = play_rows(4, 4)[:4]
CHOSEN = "--subset", "play", "--difficulty", 4, "-n", 4


def test_the_solver_plays_its_script_and_the_report_has_levels_and_turns(evaluate):
    status, report, _ = evaluate("--subset", "play", "--difficulty", "1-5", "--baseline", "solver")
    won = sum(int(row["optimum"]) > 0 for row in play_rows(1, 5))
    assert (status, report["graded"], report["success"]) == (0, 80, won / 80)
    assert report["levels"]["fog"]["beyond"] == "above"
    turns = [len(json.loads(row["answer"])) for row in play_rows(1, 5, "game")]
    metrics = report["kinds"]["carcassonne-game-v2"]["metrics"]
    assert (metrics["turns"], metrics["illegal_moves"]) == (pytest.approx(sum(turns) / 40), 0)


def test_each_rollout_of_a_baseline_begins_its_script_again(evaluate):
    _, report, _ = evaluate(*CHOSEN, "--baseline", "solver", "-r", 2)
    assert (report["graded"], report["success"]) == (8, 1)


def test_a_model_plays_and_an_overflow_stays_in_the_mean(evaluate, tmp_path):
    with chat_server(**fated_server(ROWS)) as server:
        status, report, _ = evaluate(*CHOSEN, "--out", "run", "--rows", "r.csv", url=server.url)
        calls = len(server.requests)
        assert (
            evaluate(*CHOSEN, "--out", "run", url=server.url)[1]["verdicts"] == report["verdicts"]
        )
        assert len(server.requests) == calls
    verdicts = expected_verdicts(ROWS)
    assert (status, report["graded"], report["errors"]) == (0, 4, 0)
    assert (report["success"], report["outcomes"]["overflow"]) == (verdicts.count("solved") / 4, 1)
    assert +Counter(report["verdicts"]) == Counter(verdicts)
    traces = traces_in(tmp_path / "run")
    assert [node["message"] for node in traces[0]["nodes"]] == played(
        ROWS[0], four_fates(ROWS)[ROWS[0]["id"]]
    ).messages
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        assert Counter(line["verdict"] for line in csv.DictReader(file)) == Counter(verdicts)


def test_a_prompt_that_never_fitted_is_a_failure(evaluate):
    with chat_server(Reply(TOO_LONG, status=400)) as server:
        status, report, _ = evaluate(*CHOSEN, url=server.url)
    assert (status, report["graded"], report["outcomes"]["overflow"]) == (0, 4, 4)


def test_an_episode_that_broke_off_is_played_again_without_the_thinking(evaluate):
    replies = iter([Reply("?", reasoning="Hm"), Reply(status=400)])
    with chat_server(lambda _: next(replies, "?")) as server:
        words = "--subset", "play", "--tier", "game", "-n", 1, "--out", "run"
        assert evaluate(*words, url=server.url)[1]["errors"] == 1
        _, report, _ = evaluate(*words, url=server.url)
    assert (report["errors"], report["verdicts"]["malformed"]) == (0, 1)
    assert server.requests[1][1]["messages"][1] == {"role": "assistant", "content": "?"}
    assert [len(body["messages"]) for _, body in server.requests] == [1, 3, 1, 3, 5, 7, 9]


def test_examples_are_refused(evaluate, closed_url):
    status, _, said = evaluate(*CHOSEN, "--few-shot", 1, url=closed_url)
    assert status == 1 and "--few-shot takes single turns" in said


def test_saved_chats_are_graded(tmp_path, capsys):
    chats = [played(row, four_fates(ROWS)[row["id"]]) for row in ROWS]
    lines = (
        json.dumps({"id": r["id"], "reply": c.messages}) for r, c in zip(ROWS, chats, strict=True)
    )
    (file := tmp_path / "chats.jsonl").write_text("\n".join(lines))
    assert main(["grade", str(file), "--json"]) == 0
    verdicts = Counter(json.loads(capsys.readouterr().out)["verdicts"])
    assert +verdicts == Counter(chat.grade().verdict for chat in chats) and verdicts["solved"]


@pytest.fixture
def play(monkeypatch, capsys):
    def call(row, typed):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return main(["play", row["id"]]), capsys.readouterr().out

    return call


def test_a_person_plays_any_kind(play):
    for row in (play_rows(4, 4, "fog")[0], play_rows(3, 3, "game")[0]):
        status, out = play(row, "\n\n".join(json.loads(row["answer"])).replace(",", ",\n"))
        assert status == 0 and out.startswith(row["prompt"][0]["content"]) and "solved: " in out
    row = first_rows(1, "geo")[0]
    assert play(row, f"<answer>{row['answer']}</answer>\n")[0] == 0


def test_a_person_is_told_of_faults_and_shown_nothing_hidden(play):
    row = play_rows(7, 7, "fog")[0]
    status, out = play(row, "\x1b[31m\n")
    assert status == 1 and "Fault: " in out and "\x1b" not in out and "stops before its end" in out
    assert out.count("#") < 50 < row["spec"].count("#")
