"""Tables never rank backwards, and no form of a report hides what it lacks."""

import re
import sys
from pathlib import Path

import pytest

from gridplan_builder._dataset.writing import build
from gridplan_builder._generate.recipe import heldout_key, heldout_recipe
from gridplan_cli import main
from tests.support.building import route_recipe, rows_of, run
from tests.support.reporting import WRONG, dev_rows, episode, figures, printed, right, write_run

LADDER = [row for row in dev_rows("ladder") if row["tier"] in ("route", "tour")]
LADDER = [row for row in LADDER if row["difficulty"] <= 6]
FAILED = {"ok": False, "errors": [{"type": "ProviderError", "message": "gone"}]}


def ladder_run(folder, top, rows=LADDER, lost=lambda row: False, subset="ladder"):
    """A model that solves the levels up to `top`."""

    def rollout(row):
        reply = right(row) if row["difficulty"] <= top else WRONG
        changes = {"agent": {"config": {"model": folder.name}}, **(FAILED if lost(row) else {})}
        return episode(row, reply, row["id"], subset, **changes)

    return write_run(folder, map(rollout, rows))


def test_every_cell_of_a_row_rests_on_the_same_tasks(tmp_path, capsys):
    easy = [row for row in LADDER if row["difficulty"] <= 3]
    runs = ladder_run(tmp_path / "weak", 2, easy), ladder_run(tmp_path / "strong", 3)
    row = figures(capsys, "report", *runs)["table"]["rows"][0]
    first, second = (each["success"] for each in row["figures"])
    assert (row["shared"], first, second) == (48, 2 / 3, 1)
    assert row["differences"][0]["difference"] == pytest.approx(second - first)
    assert [each["tried"] for each in row["levels"]] == [[1, 3], [1, 3]]


def test_every_pair_is_compared_also_by_level_and_a_sentence_says_what_is_clear(tmp_path, capsys):
    runs = [ladder_run(tmp_path / name, top) for name, top in {"a": 2, "b": 2, "c": 5}.items()]
    report = figures(capsys, "report", *runs)
    keys = "first", "second", "tasks", "difference", "level_difference"
    assert [tuple(map(pair.get, keys)) for pair in report["comparisons"]] == [
        ("A", "B", 96, 0, 0),
        ("A", "C", 96, 0.5, 3),
        ("B", "C", 96, 0.5, 3),
    ]
    assert not {"other", "comparison"} & report.keys()
    sentence = "C is clearly better than A and B; no other difference is clear."
    for form in (("--full",), ("--table", "markdown"), ("--table", "latex")):
        text = printed(capsys, "report", *runs, *form)
        assert f"In success, {sentence} By level, {sentence}" in text


def test_open_rollouts_allow_no_claim_that_could_fall_the_other_way(tmp_path, capsys):
    whole = ladder_run(tmp_path / "whole", 4)
    broken = ladder_run(tmp_path / "broken", 2, lost=lambda row: row["difficulty"] > 2)
    report = figures(capsys, "report", whole, broken)
    [pair], own = report["comparisons"], report["runs"][1]
    assert (own["success"], own["range"]) == (1, [1 / 3, 1])
    assert (own["level"]["level"], own["level"]["range"]) == (None, [2.5, "above"])
    assert pair["range"] == pytest.approx([-1 / 3, 1 / 3]) and pair["level_difference"] is None
    assert pair["interval"][0] < 0 < pair["interval"][1] and pair["level_interval"][0] < 0
    assert "No clear difference" in printed(capsys, "report", whole, broken)


@pytest.mark.parametrize("listed", [True, False])
def test_no_form_hides_that_a_run_is_partial(listed, evaluate, capsys):
    chosen = "--subset", "ladder", "--difficulty", "1-2", "-n", 20
    evaluate("--baseline", "solver", *chosen, "--out", "run")
    traces = Path("run/traces.jsonl")
    traces.write_bytes(b"".join(traces.read_bytes().splitlines(keepends=True)[:4]))
    if not listed:
        Path("run/tasks.jsonl").unlink()
    report = figures(capsys, "report", "run", "--html", "page.html", "--rows", "rows.jsonl")
    assert (report["success"], report["range"], report["pending"]) == (1, [0.2, 1], 16)
    assert not (report["level"] or {}).get("beyond")
    texts = [printed(capsys, "report", "run", "--table", form) for form in ("markdown", "latex")]
    texts += [printed(capsys, "report", "run"), Path("page.html").read_text(encoding="utf-8")]
    for text in (" ".join(each.split()) for each in texts):
        assert "4 of 20 rollouts" in text and re.search(r"0\.0\W*(mbox. )?to \W*1\W?00\.0", text)
        assert re.search(r"of the 400 tasks of ladder/dev \(tier .*; difficulty 1", text)
    if listed:
        assert figures(capsys, "grade", "rows.jsonl")["table"] == report["table"]


def test_the_best_baseline_is_each_tier_s_and_tiers_of_one_name_stay_apart(evaluate):
    words = "--subset", "ladder", "--subset", "geo", "--tier", "terrain", "--tier", "tour"
    _, report, _ = evaluate("--baseline", "greedy", *words, "--difficulty", "1-2")
    tiers = report["tiers"]
    assert list(tiers) == ["geo/terrain", "ladder/terrain", "tour"]
    assert list(report["levels"]) == ["ladder/terrain", "tour"]
    solved = sum(max(each["baselines"].values()) * each["tasks"] for each in tiers.values())
    assert report["best_baseline"] == pytest.approx(solved / report["tasks"])
    only_tours = tiers["tour"]["baselines"].keys() - tiers["ladder/terrain"]["baselines"].keys()
    assert only_tours
    assert all(report["baselines"][name] == tiers["tour"]["baselines"][name] for name in only_tours)


def test_a_letter_names_one_model_throughout_a_page(tmp_path, capsys):
    runs = [
        ladder_run(tmp_path / "1" / "first", 2, dev_rows()[:4], subset="route"),
        ladder_run(tmp_path / "2" / "first", 2, LADDER[:4]),
        ladder_run(tmp_path / "3" / "sec\x1b[2Jond", 2, LADDER[:4]),
    ]
    assert "\x1b" not in printed(capsys, "report", *runs, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert set(re.findall(r">([A-Z]): (first|sec)", page)) == {("A", "first"), ("B", "sec")}
    assert set(re.findall(r'data-run="(\w)"', page)) == {"A", "B"}


def test_the_page_of_a_held_out_run_shows_its_tasks_only_when_asked(evaluate, tmp_path):
    build(heldout_recipe(route_recipe(), 3), tmp_path / "data", key=heldout_key("secret" * 6))
    row = rows_of(tmp_path / "data", split="test")[0]
    words = "--baseline", "solver", "--dataset", "data", "--split", "test", "--html", "page.html"
    for asked in (False, True):
        evaluate(*words, *["--show-held-out"] * asked)
        page = Path("page.html").read_text(encoding="utf-8")
        assert (row["id"] in page, row["answer"] in page, "<article" in page) == (asked,) * 3
    assert [each.read_text() for each in tmp_path.rglob(".gitignore")] == ["*\n"] * 3


def test_rows_replace_only_rows(tmp_path, capsys):
    folder, own = ladder_run(tmp_path / "run", 2, LADDER[:2]), tmp_path / "replies.csv"
    own.write_text("id,reply\na,b\n")
    words = ["report", str(folder), "--rows", str(own)]
    assert (main(words), own.read_text()) == (1, "id,reply\na,b\n")
    assert main([*words, "--overwrite"]) == main(words) == 0
    assert "Replaced the earlier" in capsys.readouterr().err


@pytest.mark.slow
def test_a_full_disk_names_the_file_and_loses_nothing(tmp_path):
    size = pytest.importorskip("resource").RLIMIT_FSIZE

    def gridplan(limit, *words):
        code = (
            f"import resource, sys, gridplan_cli; resource.setrlimit({size}, ({limit}, {limit})); "
            "sys.exit(gridplan_cli.main(sys.argv[1:]))"
        )
        return run([sys.executable, "-B", "-c", code, *words], cwd=tmp_path)

    words = "eval", "--baseline", "solver", "-n", "20", "--out", "run", "--html", "page.html"
    said = gridplan(20_000, *words).stderr
    assert "traces.jsonl cannot be written" in said and "the same command again" in said
    assert gridplan(10**9, *words).returncode == 0
    page = (tmp_path / "page.html").read_bytes()
    said = gridplan(20_000, "report", "run", "--html", "page.html").stderr
    assert "page.html cannot be written" in said and (tmp_path / "page.html").read_bytes() == page


def test_a_fixed_run_keeps_its_score_beside_an_adaptive_run_of_its_model(evaluate, capsys):
    adaptive = "--subset", "ladder", "--tier", "tour", "--adaptive"
    evaluate("--baseline", "solver", *adaptive, "-n", 2, "--out", "a")
    evaluate("--baseline", "solver", "-n", 4, "--out", "b")
    for runs in ("ab", "ba"):
        route = figures(capsys, "report", *runs)["table"]["rows"][0]
        assert [each["success"] for each in route["figures"] if each] == [1]


def test_games_of_chance_have_no_part_in_a_difference_of_levels(evaluate, capsys):
    evaluate("--baseline", "solver", "--subset", "play", "--adaptive", "-n", 2, "--out", "c")
    for name, baseline in (("a", "greedy"), ("b", "random")):
        words = "--subset", "play", "--difficulty", "1-2", "-n", 8
        evaluate("--baseline", baseline, *words, "--out", name)
    rows = figures(capsys, "report", "a", "b", "c")["table"]["rows"]
    gaps = {row["tier"]: row["level_differences"][0] for row in rows}
    assert gaps["game"]["level_interval"] is None and gaps[None] == gaps["fog"]


def test_success_by_level_is_rounded_once(tmp_path, capsys):
    replies = [right(LADDER[0])] * 5 + [WRONG] * 6
    rollouts = (episode(LADDER[0], reply, n, "ladder") for n, reply in enumerate(replies))
    assert " 45% " in printed(capsys, "report", write_run(tmp_path, rollouts))
