"""Stored runs of verifiers, and new runs made by filling a stored trace with other replies."""

import json
from functools import cache
from pathlib import Path

from gridplan._adapters.records import task_columns
from gridplan._data.dataset import open_dataset
from gridplan_cli import main

STORED = Path(__file__).parents[1] / "stored" / "verifiers"
WRONG = "<answer>U</answer>"


@cache
def dev_rows(subset="route"):
    return list(open_dataset().rows(subset, "dev"))


def right(row):
    return f"<answer>{row['answer']}</answer>"


def stored_lines(name="v1-0.4.0"):
    [file] = (STORED / name).glob("*.jsonl")
    return file.read_bytes().splitlines(keepends=True)


@cache
def _template():
    """A solved episode, and the digest of each split."""
    line = next(line for line in stored_lines() if b'"verdict":"solved"' in line)
    return line, open_dataset().manifest["subsets"]


def episode(row, reply, name, subset="route", split="dev", **changes):
    line, subsets = _template()
    record = json.loads(line)
    [trace] = record["traces"]
    origin = {"subset": subset, "split": split, "digest": subsets[subset][split]["digest"]}
    for task in (record["task"], trace["task"]):
        task["data"].update(task_columns(row), prompt=row["prompt"], **origin)
    trace["nodes"][-1]["message"]["content"] = reply
    trace.update({"id": str(name), "rewards": {}, "metrics": {}, **changes})
    return record


def write_run(folder, episodes):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "traces.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in episodes)
    return folder


def run_of(folder, pairs, **origin):
    """A run with a rollout for each pair of a row and a reply."""
    return write_run(folder, (episode(*pair, n, **origin) for n, pair in enumerate(pairs)))


def figures(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def printed(capsys, *words):
    assert main(list(map(str, words))) == 0
    return capsys.readouterr().out


def refusal(capsys, *words):
    assert main(list(map(str, words))) == 1
    said = capsys.readouterr()
    assert not said.out
    return said.err
