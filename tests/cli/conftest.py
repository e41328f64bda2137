"""Fixtures that run `gridplan eval` in this process."""

import json
import socket

import pytest

from gridplan_cli import main
from tests.support.evaluating import KEY


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Gives the exit status, the report if one was printed, and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr("gridplan._driver.retries.FIRST_WAIT_SECONDS", 0.01)

    def call(*words, url=None):
        model = ["--model", "test", "--base-url", url] if url else []
        try:
            status = main(["eval", "--json", *model, *map(str, words)])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else None, err

    return call


@pytest.fixture
def closed_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"
