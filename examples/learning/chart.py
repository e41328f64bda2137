"""The study's learning curve."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

BASELINES_SHOWN = 3


def draw_curves(
    curves: Sequence[Sequence[float]],
    every: int,
    switch: int,
    baselines: Mapping[str, float],
    path: Path,
) -> None:
    figure = Figure(figsize=(7.2, 3.8), layout="constrained")
    axes = figure.subplots()
    steps = range(0, every * len(curves[0]), every)
    axes.axvspan(0, switch, color="#f0f0f0")
    for at, stage in ((switch / 2, "supervised"), ((switch + steps[-1]) / 2, "reward alone")):
        axes.text(at, 1.03, stage, ha="center")
    # The walkers that search solve every board, and their labels would lie on one another.
    fallible = [name for name, success in baselines.items() if success < 1]
    for name in sorted(fallible, key=baselines.__getitem__)[-BASELINES_SHOWN:]:
        axes.axhline(baselines[name], color="#616e7c", linestyle=":", linewidth=1)
        axes.text(steps[-1], baselines[name] - 0.045, f"{name} (test)", ha="right", size=9)
    for curve in curves:
        axes.plot(steps, curve, color="#2f7ed8", linewidth=1.3)
    axes.set(xlim=(0, steps[-1]), ylim=(0, 1.01), xlabel="step", ylabel="dev tasks solved")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gridplan"}):
        figure.savefig(path, metadata={"Date": None})
