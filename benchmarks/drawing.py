"""What a task's picture costs, against Matplotlib's `imshow` of the same board.

`present(row, "image")` and `imshow` draw at the same size.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from matplotlib import figure
from matplotlib.backends.backend_agg import FigureCanvasAgg

from benchmarks.measuring import Figure, cpu_seconds, interleaved, ratios, rounded
from gridplan._data.dataset import open_dataset
from gridplan._data.views import stored_image
from gridplan._grading.json_text import loads
from gridplan_builder import present

Row = dict[str, Any]


def figures(rounds: int, _: Path) -> Iterator[Figure]:
    rows = [row for row in open_dataset().rows("route-large", "dev") if row["tier"] == "31x31"]

    def each(work: Callable[[Row], object]) -> float:
        return 1000 * cpu_seconds(lambda: all(map(work, rows))) / len(rows)

    works = _drawn, lambda row: stored_image(_drawn(row)), partial(_plotted, _drawn(rows[0]).width)
    ours, encoded, peers = interleaved(rounds, *(partial(each, work) for work in works))
    basis = f"{rounded(median(encoded))} ms with its PNG"
    yield Figure("drawing a 31x31 board", ours, "ms", "under 20", basis)
    basis = f"{rounded(median(ours))} against {rounded(median(peers))} ms"
    yield Figure("the same, CPU against Matplotlib", ratios(ours, peers), "times", "", basis)


def _drawn(row: Row) -> Any:
    return present(row, "image")["images"][0]


def _plotted(pixels: int, row: Row) -> object:
    """At the same size, with numbered rows and columns."""
    board = loads(row["spec"])["board"]
    axes = (sheet := figure.Figure((pixels / 100, pixels / 100), dpi=100)).subplots()
    axes.imshow([["#.SG".index(mark) for mark in line] for line in board])
    axes.set(xticks=range(len(board[0])), yticks=range(len(board)))
    return FigureCanvasAgg(sheet).print_to_buffer()
