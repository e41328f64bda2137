"""`gridplan report` on the logs of Inspect's providers and tools, each on a loopback server."""

import json
import sys
from pathlib import Path

import pytest

from gridplan_cli import main
from tests.support.building import run
from tests.support.chat_server import Reply, chat_server
from tests.support.docs import ROOT
from tests.support.reporting import printed
from tests.support.rollouts import first_rows, prompt_of, script, solved

pytest.importorskip("inspect_ai")

ROWS = first_rows(4)
ANSWER = script(ROWS, "no idea")
USAGE = {"input_tokens": 9, "output_tokens": 5}


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def responses(body):
    text = {"type": "output_text", "text": ANSWER(text_of(body["input"][-1])), "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    details = {
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    head = {
        "id": "r",
        "object": "response",
        "created_at": 0,
        "model": "test",
        "status": "completed",
    }
    return head | {
        "output": [message | {"content": [text]}],
        "usage": USAGE | details | {"total_tokens": 14},
    }


def messages(body):
    content = [{"type": "text", "text": ANSWER(text_of(body["messages"][-1]))}]
    head = {"id": "m", "type": "message", "role": "assistant", "model": "test"}
    return head | {"content": content, "stop_reason": "end_turn", "usage": USAGE}


def coding(text):
    """It has the interpreter print the answer, and then repeats what that printed."""
    if text not in map(prompt_of, ROWS):
        return text.strip()
    row = next(row for row in ROWS if prompt_of(row) == text)
    code = {"name": "python", "arguments": json.dumps({"code": f"print({solved(row)!r})"})}
    call = {"id": "c", "type": "function", "function": code}
    return Reply(None, finish_reason="tool_calls", fields={"tool_calls": [call]})


@pytest.fixture
def logged(tmp_path):
    def call(folder, model, *words, answer=ANSWER):
        routes = {"/v1/responses": responses, "/v1/messages": messages}
        with chat_server(answer, routes=routes) as server:
            url = server.url.removesuffix("/v1") if "anthropic" in model else server.url
            keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "LOCAL_API_KEY"), "none")
            command = [Path(sys.executable).with_name("inspect"), "eval", "gridplan/tasks", *words]
            chosen = ["--model", model, "--model-base-url", url, "--limit", "4"]
            done = run(
                [*command, *chosen, "--log-dir", folder, "--display", "none"], keys, cwd=tmp_path
            )
        assert done.returncode == 0, done.stderr
        return tmp_path / folder

    return call


@pytest.mark.parametrize(
    "words",
    [
        ("openai/test", "-M", "responses_api=true"),
        ("anthropic/test", "-M", "streaming=false", "--max-tokens", "8192"),
    ],
)
def test_another_api_is_reported_beside_a_run_of_ours(words, logged, evaluate, capsys):
    pytest.importorskip(words[0].partition("/")[0])
    evaluate("--baseline", "solver", "-n", 4, "--out", "ours")
    report = json.loads(printed(capsys, "report", logged("logs", *words), "ours", "--json"))
    assert (report["model"], report["success"], report["pending"]) == (words[0], 0.75, 0)
    assert (report["tokens"]["completion"], report["outcomes"]["format_failure"]) == (20, 1)
    assert [report["comparisons"][0][key] for key in ("tasks", "difference")] == [4, 0.25]


def test_a_run_with_tools_is_labelled_and_has_a_column_of_its_own(logged, capsys, tmp_path):
    model, solver = "openai-api/local/test", ROOT / "examples/inspect_python.py"
    tooled = logged("tools", model, "--solver", solver, "--sandbox", "local", answer=coding)
    # On other tasks, two runs of one model would share a column.
    plain = logged("plain", model, "-T", "subset=geo", "--log-format", "json", answer="no idea")
    words = tooled, *plain.glob("*.json"), "--html", tmp_path / "page.html", "--json"
    report = json.loads(printed(capsys, "report", *words))
    assert report["table"]["models"] == [f"{model}, with tools", model]
    assert (report["success"], report["settings"]["tools"]) == (1, ["python"])
    assert report["tokens"]["completion"] == 4 * 2 * 3
    assert "with tools" in printed(capsys, "report", tooled)
    [file] = plain.glob("*.json")
    log = json.loads(file.read_bytes())
    for damage, words in (({"text": None}, "is not text"), ({"more": 1}, "Inspect can read")):
        log["samples"][0]["store"]["gridplan:rollout"]["turns"][0] |= damage
        # Inspect remembers the last log that it read, by its name.
        (file := tmp_path / f"{words}.json").write_text(json.dumps(log))
        assert main(["report", str(file)]) == 1 and words in capsys.readouterr().err


def test_a_file_that_is_no_log_is_named(tmp_path, capsys):
    (tmp_path / "broken.eval").write_bytes(b"PK")
    assert main(["report", str(tmp_path)]) == 1
    assert "broken.eval is not a log that Inspect can read" in capsys.readouterr().err
