"""`gridplan eval` against an instant loopback model, beside the first release and other runners.

A run of 4 `route` tasks times a first report. What 1,024 add gives the cost of a rollout.
"""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import (
    ROOT,
    Figure,
    Finished,
    first_release,
    interleaved,
    program,
    ratios,
    rounded,
    run,
)
from tests.support.chat_server import chat_server

FEW, MANY = 4, 1024
MAX_ROUNDS = 3
FIRST_RELEASE = "the first release"


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    with chat_server("<answer>RRDD</answer>", record=False) as server:
        runners = _runners(server.url, folder)

        def measure(name: str, count: int, *more: object) -> Finished:
            shutil.rmtree(folder / "out", ignore_errors=True)
            return run([*runners[name](count), *more], folder)

        def cpu(name: str, count: int) -> float:
            return measure(name, count).cpu_seconds

        interleaved(1, *(partial(cpu, name, FEW) for name in runners))
        measures = (partial(cpu, name, count) for name in runners for count in (FEW, MANY))
        found = interleaved(min(rounds, MAX_ROUNDS), *measures)
        firsts = dict(zip(runners, found[::2], strict=True))
        further = {
            name: [1000 * (b - a) / (MANY - FEW) for a, b in zip(firsts[name], many, strict=True)]
            for name, many in zip(runners, found[1::2], strict=True)
        }
        yield from _against("`eval` to a first report", firsts, "s", "at most 0.333")
        yield from _against("`eval`, each further rollout", further, "ms", "at most 0.5")
        small, large = (measure("ours", 1000, "-r", each).megabytes for each in (10, 100))
    basis = f"{rounded(small)} MB on 10,000"
    yield Figure("`eval` of 100,000 rollouts, memory", [large], "MB", "flat", basis)


def _against(
    work: str, costs: dict[str, Sequence[float]], unit: str, target: str
) -> Iterator[Figure]:
    ours = costs["ours"]
    for name, peer in list(costs.items())[1:]:
        basis = f"{rounded(median(ours))} against {rounded(median(peer))} {unit}"
        aim = target if name == FIRST_RELEASE else ""
        yield Figure(f"{work}, CPU against {name}", ratios(ours, peer), "times", aim, basis)


def _runners(url: str, folder: Path) -> dict[str, Callable[[int], list[object]]]:
    """Each takes a number of `route` tasks, and gives a command that runs 32 at once."""
    ours = ["eval", "--model", "m", "--base-url", url, "--split", "train", "--out", "out", "-n"]
    first = first_release(folder)
    return {
        "ours": lambda count: [program("gridplan"), *ours, count],
        FIRST_RELEASE: lambda count: [*first, *ours, count],
        "`vf-eval`": partial(vf_eval, url),
        "Inspect": partial(inspect_eval, url),
    }


def vf_eval(url: str, count: int, split: str = "train") -> list[object]:
    local = "--no-push", "--no-rich", "-o", "out", "-c", 32
    model = "--model", "m", "--client.base-url", url, "--client.api-key-var", "NO_KEY"
    return [
        program("vf-eval"),
        "gridplan",
        *local,
        *model,
        "--env.taskset.split",
        split,
        "-n",
        count,
    ]


def inspect_eval(url: str, count: int, split: str = "train") -> list[object]:
    server = "env", f"LOCAL_BASE_URL={url}", "LOCAL_API_KEY=none"
    model = "--model", "openai-api/local/m", "--max-connections", 32
    local = "--display", "none", "--log-dir", "out"
    tasks = "gridplan/tasks", "-T", f"split={split}", "--limit", count
    return [*server, _inspect(), "eval", *tasks, *model, *local]


@cache
def _inspect() -> Path:
    """Inspect needs an environment of its own, which `GRIDPLAN_INSPECT` may name."""
    if not (home := os.environ.get("GRIDPLAN_INSPECT")):
        atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp()))
        run([sys.executable, "-m", "venv", home := str(folder / "inspect")], folder)
        run([Path(home, "bin/pip"), "install", f"{ROOT}[inspect]"], folder)
    return Path(home, "bin/inspect")
