"""Rollouts through `vf-eval` to an instant loopback model, on our harness and the null one.

Each harness runs at its best concurrency.
"""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import Figure, interleaved, program, rates, ratios, run
from tests.support.chat_server import chat_server

# Rollouts in a run, and the concurrencies to try.
HARNESSES = {"gridplan": (1024, (2, 8, 32)), "null": (24, (2, 4))}


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    with chat_server("<answer>RRDD</answer>", record=False) as server:
        best, measures = [], []
        for harness, (count, concurrencies) in HARNESSES.items():
            rate = partial(_rate, server.url, folder, harness)
            # The null harness installs its packages on first use.
            rate(2, 2)
            best.append(max(concurrencies, key=partial(rate, count)))
            measures.append(partial(rate, count, best[-1]))
        found = interleaved(rounds, *measures)
    basis = f"{rates(*found)}, at concurrency {best[0]} and {best[1]}"
    yield Figure("rollouts, against the null harness", ratios(*found), "times", "50", basis)


def _rate(url: str, folder: Path, harness: str, count: int, concurrency: int) -> float:
    """From the first agent's start to the last score, which leaves set-up out for both."""
    shutil.rmtree(folder / "outputs", ignore_errors=True)
    tasks = "--env.taskset.split", "train", "-n", count, "-c", concurrency
    client = "--model", "instant", "--client.base-url", url, "--client.api-key-var", "NO_KEY"
    local = "--no-push", "--no-rich", "--env.agent.harness.id", harness
    run([program("vf-eval"), "gridplan", *local, *tasks, *client], folder)
    with next(folder.glob("outputs/**/traces.jsonl")).open() as file:
        traces = [json.loads(line)["traces"][0] for line in file]
    failed = [trace["errors"] for trace in traces if "success" not in trace["metrics"]]
    if failed or len(traces) != count:
        raise SystemExit(f"not every rollout of the {harness} harness was graded: {failed[:1]}")
    began = min(trace["timing"]["agent"]["start"] for trace in traces)
    return count / float(max(trace["timing"]["scoring"]["end"] for trace in traces) - began)
