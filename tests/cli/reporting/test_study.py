"""Several runs in one table, the ladder's half level, tokens, and flat rows."""

import csv
import json
import shutil

import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from tests.support.building import run
from tests.support.reporting import (
    STORED,
    WRONG,
    dev_rows,
    episode,
    figures,
    printed,
    refusal,
    right,
    run_of,
    write_run,
)

ROWS = {"route": dev_rows()[:16], "geo": dev_rows("geo")[:8]}
ROWS["ladder"] = [
    row for row in dev_rows("ladder") if row["tier"] == "tour" and row["difficulty"] < 5
]
HOSTILE = r"a_b & 50% \input{x} #1 ^~ $|<img src=x> [é] 模型"


def model_run(folder, model, top, subsets=tuple(ROWS)):
    """It solves the tasks up to a difficulty."""
    agent = {"config": {"model": model}}
    return write_run(
        folder,
        (
            episode(
                row,
                right(row) if row["difficulty"] <= top else WRONG,
                row["id"],
                subset,
                agent=agent,
            )
            for subset in subsets
            for row in ROWS[subset]
        ),
    )


@pytest.fixture
def runs(tmp_path):
    models = {"none": 0, HOSTILE: 2, "org/a-very-long-name-of-a-model-70B-Instruct": 9}
    return [model_run(tmp_path / f"run{top}", name, top) for name, top in models.items()]


def test_the_table_has_each_subset_and_its_tiers_in_order_with_paired_differences(runs, capsys):
    report = figures(capsys, "report", *runs)
    table, easy = report["table"], sum(row["difficulty"] <= 2 for row in ROWS["route"]) / 16
    assert (len(report["runs"]), table["shared"], table["models"][1]) == (3, 56, HOSTILE)
    places = [row["tier"] or row["subset"] for row in table["rows"]]
    assert places[:7] == ["route", "direct", "detour", "trap", "geo", "basic", "terrain"]
    route = table["rows"][0]
    assert [each["success"] for each in route["figures"]] == [0, easy, 1] and 0 < easy < 1
    assert [(each["difference"], each["tasks"]) for each in route["differences"]] == [
        (easy, 16),
        (1, 16),
    ]
    levels = [each["levels"]["tour"] for each in report["runs"]]
    assert [(it["level"], it["beyond"]) for it in levels] == [
        (None, "below"),
        (2.5, None),
        (None, "above"),
    ]
    text = printed(capsys, "report", *runs, "--full")
    assert "share 56 tasks" in text and "50% level is 2.5" in text
    assert "above 4, the highest tried" in text and "below 1, the lowest tried" in text


def test_one_model_s_runs_on_different_subsets_share_a_column(runs, tmp_path, capsys):
    apart = [model_run(tmp_path / subset, "none", 0, [subset]) for subset in ROWS]
    together = figures(capsys, "report", runs[0], runs[1])["table"]
    assert figures(capsys, "report", *apart, runs[1])["table"] == together
    models = figures(capsys, "report", apart[0], runs[0])["table"]["models"]
    assert models == ["none (route)", "none (run0)"]


def test_names_stay_text_in_markdown(runs, capsys):
    tokens = (
        MarkdownIt().enable("table").parse(printed(capsys, "report", *runs, "--table", "markdown"))
    )
    cells = [token.children for token in tokens if token.type == "inline"][:7]
    assert [token.type for token in tokens].count("th_open") == 7
    assert [(each.type, each.content) for each in cells[3]] == [("text", f"B: {HOSTILE}")]


@pytest.fixture
def pdflatex():
    return shutil.which("pdflatex") or pytest.skip("there is no pdflatex")


@pytest.mark.parametrize("package", ["", r"\usepackage{graphicx}"])
def test_the_latex_table_compiles_and_with_graphicx_fits(package, runs, pdflatex, tmp_path, capsys):
    table = printed(capsys, "report", *runs, STORED / "v1-0.4.0", "--table", "latex")
    paper = rf"\documentclass{{article}}{package}\begin{{document}}{table}{table}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    done = run([pdflatex, "-halt-on-error", "paper"], cwd=tmp_path)
    assert (done.returncode, "Overfull" in done.stdout) == (0, not package), done.stdout


def test_failed_rollouts_widen_an_interval_in_the_table(capsys):
    """From 19.2 to 87.9 on nine replies, with three more that might be anything."""
    assert "| 41.7 to 66.7 [14.4, 90.9] |" in printed(
        capsys, "report", STORED / "v1-0.4.0", "--table", "markdown"
    )


def test_success_goes_with_tokens_and_kinds_keep_their_metrics(tmp_path, capsys):
    lengths = [(3, False), (4, True), (100, True), (None, True)]
    episodes = [
        episode(
            row,
            right(row) if won else WRONG,
            n,
            calls=[{"usage": size and {"prompt_tokens": 1, "completion_tokens": size}}],
        )
        for n, (row, (size, won)) in enumerate(zip(dev_rows(), lengths, strict=False))
    ]
    report = figures(capsys, "report", write_run(tmp_path, episodes))
    assert (report["tokens"]["replies"], report["tokens"]["completion"]) == (3, 107)
    assert [list(each.values()) for each in report["tokens"]["by_length"]] == [
        [4, 2, 0.5, 1 / 3],
        [128, 1, 1, 2 / 3],
    ]
    shortest = sum(int(row["optimum"]) for row in dev_rows()[:4]) / 4
    assert report["kinds"]["route-v1"]["metrics"]["shortest_length"] == shortest


def test_rows_hold_each_reply_and_no_formula(tmp_path, capsys):
    replies = ["=1+1", " \t@SUM(A1)", '-é,"\r\n', right(dev_rows()[3])]
    folder = run_of(tmp_path / "run", zip(dev_rows(), [*replies, "\ud800"], strict=False))
    for suffix in ("csv", "jsonl", "parquet"):
        printed(
            capsys, "report", folder, STORED / "v1-0.4.0", "--rows", tmp_path / f"rows.{suffix}"
        )
    flat = pq.read_table(tmp_path / "rows.parquet").to_pylist()
    assert flat == [
        json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()
    ]
    assert [row["reply"] for row in flat[:5]] == [*replies, "?"] and len(flat) == 17
    assert [row["success"] for row in flat[:4]] == [False] * 3 + [True]
    assert [row["success"] for row in flat].count(None) == 3
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["reply"] for row in csv.DictReader(file)]
    assert cells[:4] == [*(f"'{each}" for each in replies[:3]), replies[3]]
    assert "would overwrite" in refusal(capsys, "report", folder, "--rows", folder / "traces.jsonl")
    assert "would overwrite" in refusal(
        capsys, "grade", tmp_path / "rows.csv", "--rows", tmp_path / "rows.csv"
    )


def test_a_file_of_replies_is_split_by_its_model_column(tmp_path, capsys):
    rows = dev_rows()[:3]
    names = "big \xe9", " big\xa0\xe9", "big e\u0301"
    lines = [f"{row['id']},{name},{right(row)}" for row, name in zip(rows, names, strict=True)] + [
        f"{rows[0]['id']},small,{WRONG}"
    ]
    (tmp_path / "replies.csv").write_text("\n".join(["ID,Model,Reply", *lines]), "utf-8")
    report = figures(capsys, "grade", tmp_path / "replies.csv", "--html", tmp_path / "page.html")
    found = [(it["model"], it["success"], it["missing"]) for it in report["runs"]]
    assert found == [("big \xe9", 1, 125), ("small", 0, 127)] and report["table"]["shared"] == 1


def test_the_outputs_of_batch_apis_are_graded(tmp_path, capsys):
    row = dev_rows()[0]
    usage, text = {"prompt_tokens": 5, "completion_tokens": 2}, f"Hm</think>{right(row)}"

    def openai(content, reason="stop"):
        body = {
            "choices": [{"message": {"content": content}, "finish_reason": reason}],
            "usage": usage,
        }
        return {"id": "batch_req_1", "response": {"status_code": 200, "body": body}, "error": None}

    message = {
        "role": "assistant",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
    }
    gemini = {
        "candidates": [
            {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        ]
    }
    records = [
        openai(text),
        openai(right(row)),
        openai("Hm", "length"),
        openai(text, "content_filter"),
        {
            "id": "batch_req_2",
            "response": None,
            "error": {"code": "batch_expired", "message": "late"},
        },
        {"response": {"status_code": 400, "body": {"error": {"message": "too long"}}}},
        {"result": {"type": "succeeded", "message": message}},
        {"result": {"type": "expired"}},
    ]
    records = [record | {"custom_id": f"{row['id']}-{n}"} for n, record in enumerate(records)]
    records.append({"key": row["id"], "response": gemini})
    (tmp_path / "out.jsonl").write_text("\n".join(map(json.dumps, records)))
    report = figures(capsys, "grade", tmp_path / "out.jsonl", "--thinking")
    outcomes = {name: count for name, count in report["outcomes"].items() if count}
    assert outcomes == {
        "solved": 3,
        "format_failure": 1,
        "truncated": 1,
        "refused": 1,
        "provider_error": 3,
    }
    assert (report["unknown"], report["tokens"]["completion"]) == (0, 8)
