"""What `main` asks of the process that calls it, and how it leaves that process."""

import csv
import gc
import io
import json
import logging
import os
import random
import signal
import sys
import warnings
from contextlib import redirect_stdout
from importlib import import_module

import pytest

from gridplan_cli import main
from gridplan_cli._main import COMMANDS
from tests.support.building import run
from tests.support.chat_server import chat_server
from tests.support.reporting import STORED, WRONG, dev_rows, episode, write_run
from tests.support.rollouts import needs_current

UNTOUCHED_LOGGER = (logging.NOTSET, True, False, [])


def process_state():
    loggers = {
        name: (logger.level, logger.propagate, logger.disabled, list(logger.handlers))
        for name, logger in {"root": logging.root, **logging.root.manager.loggerDict}.items()
        if isinstance(logger, logging.Logger)
    }
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "streams": [
            (stream, stream.encoding, stream.errors) for stream in (sys.stdout, sys.stderr)
        ],
        "loggers": {name: state for name, state in loggers.items() if state != UNTOUCHED_LOGGER},
        "signals": [signal.getsignal(number) for number in signal.Signals],
        "warnings": list(warnings.filters),
        "random": random.getstate(),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "csv": csv.field_size_limit(),
    }


@pytest.fixture
def stdout():
    return io.TextIOWrapper(io.BytesIO(), encoding="ascii")


@pytest.mark.parametrize(
    "line",
    [
        "--version",
        "build --subset route --train 4 --dev 4 --jobs 2",
        "show",
        "show no-such-task",
        "grade replies.jsonl",
        "grade replies.csv",
        "report {run} --html page.html",
        pytest.param("eval --baseline solver -n 2", marks=needs_current),
        pytest.param("eval --model test --base-url {url} -n 2", marks=needs_current),
    ],
)
def test_a_command_leaves_the_process_as_it_found_it(line, stdout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VF_RUN_ID", raising=False)
    (tmp_path / "replies.csv").write_text(f"id,reply\n{dev_rows()[0]['id']},U\n")
    (tmp_path / "replies.jsonl").write_text(json.dumps({"id": dev_rows()[0]["id"], "reply": "U"}))
    # A library sets up its own loggers and warnings when it is imported, whoever imports it.
    import_module("gridplan_builder._dataset")
    if line.startswith("eval"):
        import_module("gridplan_cli._evaluation.rollouts")
    with chat_server("U") as server, redirect_stdout(stdout):
        words = [word.format(run=STORED / "v1-0.4.0", url=server.url) for word in line.split()]
        before = process_state()
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        assert process_state() == before
    assert status == (1 if "no-such-task" in words else 0)


def test_a_letter_that_the_output_cannot_encode_is_spelt_out(stdout, tmp_path):
    write_run(tmp_path, [episode(dev_rows()[0], WRONG, 1, agent={"config": {"model": "Zoë"}})])
    with redirect_stdout(stdout):
        assert main(["report", str(tmp_path)]) == 0
    assert b"Zo\\xeb" in stdout.buffer.getvalue()


def test_a_closed_pipe_ends_a_command_quietly_and_stays_the_callers(capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w", encoding="utf-8") as pipe, redirect_stdout(pipe):
        assert main(["show"]) == 141
        with pytest.raises(BrokenPipeError):
            os.write(writer, b"more")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_template_library(command):
    done = run([sys.executable, "-X", "importtime", "-m", "gridplan_cli", *command.split(), "-h"])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "argparse" in loaded
    assert not loaded & {"jinja2", "markupsafe"}
