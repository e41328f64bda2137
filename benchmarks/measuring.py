"""Clocks, and figures with their spread."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "05731dd"
# Without cached bytecode every start-up would time the compiler, and the null harness most of all.
ENVIRONMENT = {name: each for name, each in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Figure(NamedTuple):
    work: str
    values: Sequence[float]
    """One for each round."""
    unit: str
    target: str = ""
    basis: str = ""

    def line(self) -> str:
        low, middle, high = map(rounded, (min(self.values), median(self.values), max(self.values)))
        cells = self.work, f"{middle} {self.unit}", f"{low} to {high}", self.target, self.basis
        return "| " + " | ".join(cells) + " |"


class Finished(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}" if value < 1e6 else f"{value:,.0f}"


def interleaved(rounds: int, *measures: Callable[[], float]) -> list[list[float]]:
    """Each measure's results. They take turns, so that a busy moment slows all alike."""
    results: list[list[float]] = [[] for _ in measures]
    for number in range(rounds):
        turns = list(zip(measures, results, strict=True))
        for measure, found in reversed(turns) if number % 2 else turns:
            found.append(measure())
    return results


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(above, below, strict=True)]


def ratio(work: str, above: Sequence[float], below: Sequence[float], target: str) -> Figure:
    basis = f"{rounded(median(above))} against {rounded(median(below))} s"
    return Figure(work, ratios(above, below), "times", target, basis)


def rates(ours: Sequence[float], peers: Sequence[float]) -> str:
    return f"{rounded(median(ours))} against {rounded(median(peers))} a second"


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def python_of(commit: str, folder: Path) -> list[object]:
    """The words that run Python on a release, unpacked from this clone's history."""
    if not (tree := folder / commit).exists():
        archive = folder / "release.zip"
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, tree)
    packages = (str(tree / name) for name in ("schema", "grader", "builder", "cli"))
    return ["env", f"PYTHONPATH={os.pathsep.join(packages)}", sys.executable]


def first_release(folder: Path) -> list[object]:
    return [*python_of(FIRST_RELEASE, folder), "-m", "gridplan_cli"]


def program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


# A child starts with its parent's peak memory, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status)
"""


def run(command: Sequence[object], folder: Path) -> Finished:
    words = list(map(str, command))
    with tempfile.TemporaryFile() as log:
        watcher = [sys.executable, "-c", _WATCHER, *words]
        done = subprocess.run(
            watcher, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=log
        )
        if done.returncode:
            log.seek(0)
            raise SystemExit(
                f"{' '.join(words)} failed:\n{log.read()[-2000:].decode(errors='replace')}"
            )
    seconds, cpu, peak = map(float, done.stdout.split())
    return Finished(seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))
