"""Start-up, in new processes."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import ENVIRONMENT, Figure, interleaved, program, ratios, rounded, run

TIMED_IMPORT = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    def importing(module: str) -> float:
        command = [sys.executable, "-c", TIMED_IMPORT.format(module)]
        return float(subprocess.check_output(command, cwd=folder, env=ENVIRONMENT))

    measures = (
        partial(importing, "gridplan"),
        partial(importing, "reasoning_gym"),
        lambda: run([program("gridplan"), "--help"], folder).seconds,
    )
    interleaved(1, *measures)
    ours, peers, helping = interleaved(rounds, *measures)
    basis = f"{rounded(1000 * median(ours))} against {rounded(1000 * median(peers))} ms"
    yield Figure(
        "`import gridplan`, against reasoning-gym", ratios(peers, ours), "times", "20", basis
    )
    yield Figure("`gridplan --help`", helping, "s", "under 0.3")
