"""`gridplan grade` on files of replies as people save them."""

import csv
import io
import json
import os
import threading
from collections import Counter

import pytest

from gridplan_cli._reporting.read import matching, replies
from gridplan_cli._reporting.read.attempts import attempts_in
from gridplan_cli._reporting.read.replies import read_replies
from tests.support.building import built, rows_of
from tests.support.playing import play_rows, played, replies_of
from tests.support.reporting import WRONG, dev_rows, figures, printed, refusal, right, run_of

PAIRS = [
    ("a", 'Voilà, "so";\tthen\r\nnext\nlast\r<answer>RD</answer>'),
    ("b", " RD \n"),
    ("a", ""),
    ("c", "=1+1 [{€}] " * 20_000),
]


def as_table(pairs, header=("id", "reply"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *pairs])
    return text.getvalue()


def as_records(pairs, keys=("id", "reply")):
    return [dict(zip(keys, pair, strict=True)) for pair in pairs]


def as_lines(pairs, keys=("id", "reply"), end="\n", **options):
    return "".join(json.dumps(record, **options) + end for record in as_records(pairs, keys))


def saved(folder, text, name="replies.txt", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def read(path):
    return [
        (reply.id, attempt.turns[-1].text if attempt.turns else None)
        for reply in read_replies(path)
        for attempt in attempts_in(reply, episodic=False, thinking=False)
    ]


FORMS = {
    "lines": as_lines(PAIRS),
    "lines with CRLF and blanks": "\r\n" + as_lines(PAIRS, end="\r\n\r\n", ensure_ascii=False),
    "lines with other keys": as_lines(PAIRS, ("Task_ID", "modelResponse")),
    "indented records": as_lines(PAIRS, indent=2),
    "array": json.dumps(as_records(PAIRS), ensure_ascii=False),
    "indented array": json.dumps(as_records(PAIRS), indent=1),
    "fenced lines with comments": f"```json\n// May\n{as_lines(PAIRS)}# The end\n```",
    "commas": as_table(PAIRS),
    "fenced table": f"```csv\n{as_table(PAIRS)}```\n",
    "semicolons": as_table(PAIRS, (" ID ", "Model output"), delimiter=";"),
    "tabs": as_table(PAIRS, ("task-id", "COMPLETION"), delimiter="\t"),
    "title and blank rows": "[Draft] replies, May\r\n,\r\n" + as_table([*PAIRS, (), ("", "")]),
    "more columns": as_table(
        [(n, "gold", reply, f" {name} ") for n, (name, reply) in enumerate(PAIRS)],
        ("id", "answer", "response", "task_id"),
    ),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", FORMS)
def test_replies_are_read_exactly_from_every_form(form, encoding, tmp_path):
    assert read(saved(tmp_path, FORMS[form], encoding=encoding)) == PAIRS


@pytest.mark.parametrize("chunk", range(1, 40, 3))
def test_json_may_be_cut_anywhere_between_reads(chunk, tmp_path, monkeypatch):
    record = {"n": -1.5e-3, "ok": False, "id": "a", "reply": "\U0001f600\\\n", "x": [None, {}]}
    path = saved(tmp_path, json.dumps([record] * 9, indent=1), "replies.json")
    monkeypatch.setattr("gridplan_builder._files.json_records._CHUNK", chunk)
    monkeypatch.setattr("gridplan_builder._files.json_records._LOOKAHEAD", 1)
    found = [(reply.line, reply.value) for reply in read_replies(path)]
    assert found == [(2 + 10 * n, record["reply"]) for n in range(9)]


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        (["U", None, "D"], ["U", None, "D"]),
        ([{"role": "user", "content": "Go"}, {"role": "assistant", "content": "U "}], ["U "]),
        ({"role": "assistant", "content": "U"}, ["U"]),
        ({"path": [[0, 1]]}, ['{"path": [[0, 1]]}']),
        (7, ["7"]),
        ([{"type": "thinking", "thinking": "U"}, {"type": "text", "text": "D"}], ["D"]),
        ({"message": {"content": "D", "thinking": "U"}, "done_reason": "stop"}, ["D"]),
        ({"role": "assistant", "reasoning_content": "U"}, [""]),
        ([{"role": "model", "parts": [{"text": "U", "thought": True}]}], [""]),
        ({"draft": "<answer>"}, ['{"draft": "\\u003canswer>"}']),
        ({"candidates": [{"finishReason": "PROHIBITED_CONTENT"}]}, [""]),
        ({"usage": {}, "output": [{"content": [{"type": "refusal", "refusal": "No"}]}]}, ["No"]),
    ],
)
def test_a_reply_in_json_may_be_a_list_a_chat_or_an_answer(value, texts, tmp_path):
    assert read(saved(tmp_path, as_lines([("a", value)]))) == [("a", text) for text in texts]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_replies_may_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[as_lines(PAIRS)], daemon=True).start()
    assert read(pipe) == PAIRS


@pytest.mark.parametrize("write", [as_lines, as_table])
def test_a_column_called_answer_is_read_unless_it_is_the_dataset_s_own(write, tmp_path, capsys):
    rows = dev_rows("geo")[:4]
    path = saved(tmp_path, write([(row["id"], right(row)) for row in rows], ("id", "answer")))
    assert figures(capsys, "grade", path)["success"] == 1
    own = [(row["id"], json.dumps(json.loads(row["answer"])), "?") for row in rows]
    path = saved(tmp_path, write(own, ("id", "answer", "model_generation")))
    assert figures(capsys, "grade", path)["success"] == 0
    path = saved(tmp_path, write(own, ("id", "answer", "what_it_said")))
    assert "holds the dataset's own solutions" in refusal(capsys, "grade", path)


@pytest.mark.parametrize(
    "form",
    [
        replies_of,
        lambda row: json.loads(row["answer"]),
        lambda row: row["answer"],
        lambda row: [replies_of(row)],
        lambda row: json.dumps(replies_of(row)),
        lambda row: {"messages": played(row, replies_of(row)).messages},
        lambda row: [{"choices": [{"message": {"content": each}}]} for each in replies_of(row)],
    ],
)
def test_a_list_of_replies_to_an_episode_is_one_rollout(form, tmp_path, capsys):
    path = saved(tmp_path, as_lines([(row["id"], form(row)) for row in play_rows(3, 3)[:4]]))
    report = figures(capsys, "grade", path)
    assert (report["rollouts"], report["success"]) == (4, 1)


def test_a_batch_is_split_by_model_and_survives_repeats_blocks_and_failures(tmp_path, capsys):
    def answered(row, model, text):
        body = {"model": model, "choices": [{"message": {"content": text}}]}
        return {"custom_id": row["id"], "response": {"status_code": 200, "body": body}}

    rows = dev_rows()[:4]
    blocked = {"promptFeedback": {"blockReason": "OTHER"}, "modelVersion": "b"}
    too_long = {"status_code": 400, "body": {"error": {"message": "prompt is too long"}}}
    records = [answered(row, "a", right(row)) for row in [*rows, rows[0]]] + [
        answered(rows[0], "b", right(rows[0])),
        {"key": rows[1]["id"], "response": blocked},
        {"custom_id": rows[2]["id"], "response": too_long},
        {"key": rows[3]["id"], "status": {"code": 13, "message": "Internal error"}},
    ]
    report = figures(capsys, "grade", saved(tmp_path, "\n".join(map(json.dumps, records))))
    assert {run["model"]: +Counter(run["outcomes"]) for run in report["runs"]} == {
        "a": {"solved": 4},
        "b": {"solved": 1, "refused": 1, "overflow": 1, "provider_error": 1},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no replies"),
        ("[]", "holds no replies"),
        ("id,reply\n", "holds no replies"),
        ("id,gpt\na,b\n", "line 1: the header has no column for reply"),
        ("id,reply\na,b\n,c\n", "line 3: the id is missing"),
        ("id,reply\na,U, then D\n", "line 2: the row has 3 cells"),
        ('id,reply\na,"U\nb,D\n', "line 2: a quote opens here"),
        ('{"id": "a", "reply": "U"}\n{"id": "b", "reply": "U', "line 2: this is not a JSON record"),
        ('{"id": "a", "reply": "U\n{"id": "b", "reply": "U"}\n', "line 1: this is not a JSON"),
        ('{"id": "a", "reply": "U"}\n\nDone.\n', "line 3: this is not a JSON record"),
        ('{"id": "a", "reply": ' + "[" * 100_000, "nested too deeply"),
        ('{"id": "a", "text": "U"}', 'line 1: the record has no "reply"'),
        ('{"id": [1], "reply": "U"}', "line 1: the id is [1]"),
        ('{"id": 7, "reply": "U"}', "(7); use the tasks' own ids, or name their dataset"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(text, cause, tmp_path, capsys):
    assert cause in refusal(capsys, "grade", saved(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        '[[{"id": "a", "reply": "U\\nD"}]',
        '{"id": "a", "reply": "U\nD"}',
        '{"tasks": [], "id": "a", "reply": "", "reply": "U\\nD"}',
        f'# {"long " * 50_000}\n{{"id": "a", "reply": "U\\nD"}}',
    ],
    ids=["stray brackets", "bare line end", "repeated field", "long comment"],
)
def test_loosely_written_json_is_read(text, tmp_path):
    assert read(saved(tmp_path, f"{{}}\n{text}")) == [("a", "U\nD")]


def test_an_endless_record_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(replies, "MAX_RECORD_CHARACTERS", 1000)
    assert "line 4: the record is over" in refusal(capsys, "grade", saved(tmp_path, FORMS["lines"]))


def test_replies_get_the_report_that_a_run_of_them_gets(tmp_path, capsys):
    rows = dev_rows()[:20]
    pairs = [(row, right(row)) for row in rows[:12]] + [(row, row["answer"] + " ") for row in rows]
    path = saved(tmp_path, as_table([(row["id"], reply) for row, reply in pairs]))
    graded = figures(capsys, "grade", path, "--html", tmp_path / "new" / "page.html")
    run = figures(capsys, "report", run_of(tmp_path, pairs, calls=[]))
    assert (graded["graded"], graded["success"], graded["errors"]) == (32, 12 / 32, 0)
    assert {key for key in run if run[key] != graded.get(key)} == {
        "run",
        "settings",
        "model",
        "table",
        "notes",
    }
    assert (tmp_path / "new" / "page.html").read_text(encoding="utf-8").count("<article") == 32


def test_unknown_and_missing_ids_are_reported(tmp_path, capsys):
    dataset = built(tmp_path / "dataset")
    first, second, *absent = rows_of(dataset)
    pairs = [(first["id"].upper(), right(first)), (second["id"], None), (first["id"], "\ud800")]
    path = saved(tmp_path, as_lines([*pairs, ("z\x1b", WRONG), ("y", WRONG), ("y", WRONG)]))
    report = figures(capsys, "grade", path, "--dataset", dataset)
    assert (report["graded"], report["success"], report["errors"]) == (2, 0.5, 1)
    assert (report["unknown"], report["unknown_ids"]) == (2, ["z\\x1b", "y"])
    assert report["missing_ids"] == [row["id"] for row in absent]
    text = printed(capsys, "grade", path, "--dataset", dataset)
    assert f"no reply to {len(absent)} of the {len(absent) + 2} tasks of route/dev" in text
    assert "2 ids that the dataset lacks: z\\x1b, y" in text


def test_missing_ids_are_those_of_every_split_that_the_file_touches(tmp_path, capsys):
    names = [dev_rows(subset)[0]["id"] for subset in ("route", "route-large")]
    report = figures(capsys, "grade", saved(tmp_path, as_lines([(name, "") for name in names])))
    assert report["missing"] == len(dev_rows()) + len(dev_rows("route-large")) - 2
    assert "pool 2 splits" in report["notes"][-1]


def test_the_lists_of_ids_are_bounded_and_the_counts_are_not(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(matching, "MAX_LISTED", 6)
    names = [dev_rows()[0]["id"], *"abcdefgh"]
    report = figures(capsys, "grade", saved(tmp_path, as_lines([(name, "") for name in names])))
    assert (report["unknown"], report["missing"]) == (8, len(dev_rows()) - 1)
    assert len(report["unknown_ids"]) == len(report["missing_ids"]) == 6


def test_a_gap_among_a_file_s_own_tasks_leaves_a_range_open(tmp_path, capsys):
    rows = [row for row in dev_rows() if row["tier"] == "trap"][:10]
    path = saved(tmp_path, as_lines([(row["id"], right(row)) for row in rows]))
    assert figures(capsys, "grade", path)["range"] == [1, 1]
    path = saved(tmp_path, as_lines([(row["id"], right(row)) for row in rows[:6] + rows[8:]]))
    assert figures(capsys, "grade", path)["range"] == [0.8, 1]
    assert figures(capsys, "grade", path, "--ignore-missing")["range"] == [1, 1]


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"finish_reason": "length"}, "truncated"),
        ({"done_reason": "length"}, "truncated"),
        ({"key": "k1", "status": "ok"}, "solved"),
        ({"reply": {"error": {"message": "Internal server error", "code": 500}}}, "provider_error"),
        ({"reply": {"status": "cancelled", "error": None, "output": []}}, "provider_error"),
    ],
)
def test_what_a_record_says_beside_its_reply(fields, outcome, tmp_path, capsys):
    record = {"id": dev_rows()[0]["id"], "reply": right(dev_rows()[0])} | fields
    report = figures(capsys, "grade", saved(tmp_path, json.dumps(record)))
    assert +Counter(report["outcomes"]) == {outcome: 1}


def test_each_failed_request_of_a_batch_goes_to_one_model(tmp_path, capsys):
    def line(row, suffix, model=None, error=None):
        choices = [{"message": {"content": right(row)}}]
        body = {"error": {"message": error}} if error else {"model": model, "choices": choices}
        response = {"status_code": 400 if error else 200, "body": body}
        return json.dumps({"custom_id": f"{row['id']}-{suffix}", "response": response})

    first, second = dev_rows()[:2]
    lines = [line(first, "a0", "a"), line(first, "a1", "a"), line(first, "b0", "b")]
    lines += [line(first, "b1", error="content policy")] * 2
    lines += [line(second, "0", error=f"prompt is too long: {size}") for size in (8, 9)]
    report = figures(capsys, "grade", saved(tmp_path, "\n".join(lines)))
    assert [+Counter(run["outcomes"]) for run in report["runs"]] == [
        {"solved": 2, "overflow": 1},
        {"solved": 1, "refused": 1, "overflow": 1},
    ]


@pytest.mark.parametrize("form", ["--full", "--table=latex", "--html=page.html"])
def test_rows_that_are_all_pending_have_no_score(form, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    header = "id", "reply", "outcome", "verdict", "detail"
    path = saved(tmp_path, as_table([(dev_rows()[0]["id"], "", "pending", "", "")], header))
    assert "with 0 of 1 rollouts" in printed(capsys, "grade", path, form)
