"""Sampling `elevation` tasks from windows of a raster."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan import GridplanError, TaskError
from gridplan._grading.json_text import whole
from gridplan._kinds.geo.grid_path import KIND
from gridplan._kinds.geo.shared.grid import FREE, WALL
from gridplan_builder._files.text import FileWarning, Origin
from gridplan_builder._kinds.geo.grid_path.maker import solve
from gridplan_builder._kinds.geo.grid_path.samplers import WALK_SIZES, accept, walk_spec
from gridplan_builder._tasks.rows import fingerprint_of, read_spec
from .results import DEFAULT_SAMPLES, Candidate, Options, Results, fewer_than_asked

TIER = "elevation"
# Sampling stops after this many consecutive solved tasks, or windows, without a hard task.
MAX_MISSES, MAX_WINDOWS = 300, 5000


class Window(NamedTuple):
    metres: NDArray[np.float64]
    """NaN where there is no data."""
    east_west: float
    north_south: float


Reader = Callable[[int, int, int, int], Window]
"""Takes a window's top, left, height and width."""


def sample_walks(path: Path, shape: tuple[int, int], read: Reader, options: Options) -> Results:
    """Tasks that no filter solves. If the raster is too small or flat, easier tasks fill in."""
    rng = Random(options.seed)
    count = options.samples or DEFAULT_SAMPLES
    hard: set[bytes] = set()
    easy: dict[bytes, Candidate] = {}
    solved = windows = 0
    while len(hard) < count and solved < MAX_MISSES and windows < MAX_WINDOWS:
        # After 60 windows without a hard task, the next size is tried.
        side = options.window or WALK_SIZES[(len(hard) + windows // 60) % len(WALK_SIZES)]
        height, width = (min(side, each) for each in shape)
        top, left = rng.randint(0, shape[0] - height), rng.randint(0, shape[1] - width)
        windows += 1
        if (spec := _spec(rng, read(top, left, height, width))) is None:
            continue
        try:
            spec, problem = read_spec(KIND, spec)
        except TaskError as error:
            cause = str(error).splitlines()[0]
            raise GridplanError(f"{cause}; check the units of the cells and the heights") from None
        solved += 1
        if (fingerprint := fingerprint_of(KIND, problem)) in hard or fingerprint in easy:
            continue
        task = Candidate(Origin(path, part=f"window at row {top}, column {left}"), TIER, KIND, spec)
        if accept(problem, best := solve(problem)):
            hard.add(fingerprint)
            solved = windows = 0
            yield task
        elif best.optimum is not None and len(easy) < count:
            easy[fingerprint] = task
    rest = list(easy.values())[: count - len(hard)]
    if not hard and not rest:
        raise GridplanError(
            "no walk was found: the raster is too small, or nearly all no-data; crop it to its data"
        )
    if rest:
        cause = f"a cheap policy solves {len(rest):,} of its tasks, as hard ones ran out"
        yield FileWarning(Origin(path), f"{cause}; larger or rougher ground gives more")
    yield from fewer_than_asked(path, len(hard) + len(rest), options)
    yield from rest


def _spec(rng: Random, window: Window) -> Any:
    walls = np.isnan(window.metres)
    if walls.size - walls.sum() < 3:
        return None
    rows = ["".join(row) for row in np.where(walls, WALL, FREE)]
    heights = np.where(walls, 0, window.metres).round(2).tolist()
    sizes = [round(each, 2 if each >= 10 else 4) for each in window[1:]]
    return walk_spec(rng, [list(map(whole, row)) for row in heights], rows, sizes)
