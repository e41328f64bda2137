"""Moving AI benchmarks: a `.scen` lists starts and goals on a `.map`."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from random import Random
from typing import NamedTuple

from gridplan._kinds.geo.grid_path import KIND
from gridplan._kinds.geo.shared.grid import FREE, WALL
from gridplan_builder._files.text import FileError, FileWarning, Origin, open_text
from gridplan_builder._kinds.geo.grid_path.samplers import grid_path_spec
from gridplan_schema._validation import brief
from .results import MAX_SIDE, Candidate, Options, Results, left_out

TIER = "movingai"
MAX_BYTES = 8 * 2**20
MAX_CELLS = 2**32
"""Summed over the tasks of one file, since each task holds its whole map."""

# Swamp can be entered from ordinary ground, and water cannot.
_TERRAIN = str.maketrans(dict.fromkeys(".GS", FREE) | dict.fromkeys("@OTW", WALL))
_NOT_TERRAIN = re.compile("[^.#]")
_SIZE = re.compile(r"(height|width)\W+([0-9]{1,9})")
_SCENARIO = re.compile(
    r"\d+[\s,;]+(\S.{0,999}?)"
    + r"[\s,;]++(-?\d{1,9})" * 6
    + r"[\s,;]++(\d{1,9}(?:[.,](\d{0,20}))?)[\s,;]*"
)
_COLUMNS = "bucket, map, width, height, start x, start y, goal x, goal y and length"


class Scenario(NamedTuple):
    origin: Origin
    size: tuple[int, int]
    start: tuple[int, int]
    goal: tuple[int, int]
    """Like `size` and `start`, with the row first."""
    length: float
    """0 if it was not computed."""
    tolerance: float


class Maps:
    """The maps among the arguments, and any beside a scenario file. Each is read once."""

    def __init__(self, given: Sequence[Path], encoding: str | None) -> None:
        self.given, self.encoding = given, encoding
        self.grids: dict[Path, list[str] | None] = {}

    def find(self, scenarios: Path, written: str) -> Path | None:
        name = PureWindowsPath(written).name
        for each in (name, scenarios.stem, f"{scenarios.stem}.map"):
            named = [path for path in self.given if path.name.lower() == each.lower()]
            near = [path for path in named if path.parent.samefile(scenarios.parent)]
            if named:
                return (near or named)[0]
            if len(each) < 200 and each != scenarios.name and (scenarios.parent / each).is_file():
                return scenarios.parent / each
        return None

    def load(self, path: Path) -> Generator[FileError, None, list[str] | None]:
        if (key := path.resolve()) not in self.grids:
            self.grids[key] = None
            self.grids[key] = yield from _grid(path, self.encoding)
        return self.grids[key]

    def read_unused(self, path: Path, options: Options) -> Results:
        """Reports a map that no scenario uses. Call it after reading all scenarios."""
        if path.resolve() not in self.grids:
            yield from self.load(path)
            yield FileError(Origin(path), "no scenario uses this map; name its .scen file too")

    def read_scenarios(self, path: Path, options: Options) -> Results:
        by_map: dict[str, list[Scenario]] = {}
        unusable = list(_parse(path, self.encoding, by_map))
        tasks = []
        for name, scenarios in by_map.items():
            if (found := self.find(path, name)) is None:
                cause = f"the map {brief(name)} is missing; name it too, or put it beside this file"
                count = f" ({len(scenarios):,} scenarios use it)" if len(scenarios) > 1 else ""
                unusable.append(FileError(scenarios[0].origin, cause + count))
            elif grid := (yield from self.load(found)):
                for scenario in scenarios:
                    if error := _scenario_error(scenario, grid):
                        unusable.append(FileError(scenario.origin, error))
                    else:
                        tasks.append((scenario, grid))
        yield from map(left_out, unusable) if tasks else unusable
        if options.samples and options.samples < len(tasks):
            tasks = sorted(Random(options.seed).sample(tasks, options.samples))
        if (cells := sum(len(grid) * len(grid[0]) for _, grid in tasks)) > MAX_CELLS:
            cause = f"its tasks hold {cells:,} cells in all, and the limit is {MAX_CELLS:,}"
            raise FileError(Origin(path), f"{cause}; take fewer with --samples")
        if unchecked := [scenario.origin for scenario, _ in tasks if not scenario.length]:
            more = f", here and on {len(unchecked) - 1:,} more" if unchecked[1:] else ""
            cause = "a length of 0 is read as not computed, so the solver's length goes unchecked"
            yield FileWarning(min(unchecked), cause + more)
        for scenario, grid in tasks:
            spec = grid_path_spec(grid, scenario.start, scenario.goal, 8)
            check = partial(_check_length, scenario.length, scenario.tolerance)
            yield Candidate(scenario.origin, TIER, KIND, spec, check_optimum=check, skippable=True)


def _nonblank(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((line, text) for line, raw in enumerate(lines, 1) if (text := raw.strip()))


def _parse(
    path: Path, encoding: str | None, by_map: dict[str, list[Scenario]]
) -> Iterator[FileError]:
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        for line, text in _nonblank(stream):
            origin = Origin(path, line)
            if match := _SCENARIO.fullmatch(text):
                width, height, x, y, to_x, to_y = map(int, match.groups()[1:7])
                length = float(match[8].replace(",", "."))
                # Published lengths are rounded, some to two decimals and some to six figures.
                tolerance = 1e-5 * length + (0.5 * 10 ** -len(match[9]) if match[9] else 0)
                start, goal = (y, x), (to_y, to_x)
                scenario = Scenario(origin, (height, width), start, goal, length, tolerance)
                by_map.setdefault(match[1], []).append(scenario)
            elif text[0].isdigit() or (by_map and not text.lower().startswith(("version", "#"))):
                yield FileError(origin, f"{brief(text)} is not a scenario; give {_COLUMNS}")


def _scenario_error(scenario: Scenario, grid: list[str]) -> str | None:
    height, width = len(grid), len(grid[0])
    if scenario.size != (height, width):
        return (
            f"the scenario is for a map {scenario.size[1]} wide and {scenario.size[0]} high, but "
            f"its map is {width} by {height}; use the map that it was made for"
        )
    for name, (y, x) in (("start", scenario.start), ("goal", scenario.goal)):
        cell = f"the {name} (x {x}, y {y})"
        if not (0 <= y < height and 0 <= x < width):
            return f"{cell} is off the map; both count from 0 at the top left"
        if grid[y][x] == WALL:
            return f"{cell} is a blocked cell, such as a wall or water; x is the column, y the row"
    return None


def _check_length(length: float, tolerance: float, optimum: float | None) -> str | None:
    if not length or (optimum is not None and abs(optimum - length) <= tolerance):
        return None
    found = "there is no path" if optimum is None else f"the shortest path is {optimum} long"
    return (
        f"the published length is {length:.10g}, but {found} (eight neighbours, no cutting of "
        "corners); check that this is the right map, or correct the length"
    )


def _grid(path: Path, encoding: str | None) -> Generator[FileError, None, list[str] | None]:
    size: dict[str, int] = {}
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        lines = _nonblank(stream)
        line = 1
        for line, text in islice(lines, 20):  # noqa: B007
            if text.lower() == "map":
                break
            if match := _SIZE.fullmatch(text.lower()):
                size[match[1]] = int(match[2])
        else:
            line, size = 1, {}
        rows = {at: text.upper().translate(_TERRAIN) for at, text in islice(lines, 2 * MAX_SIDE)}
    if len(size) < 2 or not all(size.values()):
        causes = {line: "a map begins with the lines `type octile`, `height N`, `width N`, `map`"}
    elif max(size.values()) > MAX_SIDE:
        causes = {line: f"the map is over the limit of {MAX_SIDE:,} cells a side; crop it"}
    else:
        causes = dict(_row_errors(rows, size["width"]))
        if len(rows) != size["height"]:
            causes[line] = f"{len(rows)} rows follow, but the height is {size['height']}; fix one"
    yield from (FileError(Origin(path, line), cause) for line, cause in causes.items())
    return None if causes else list(rows.values())


def _row_errors(rows: dict[int, str], width: int) -> Iterator[tuple[int, str]]:
    for line, row in rows.items():
        if bad := _NOT_TERRAIN.search(row):
            yield line, f"cell {bad.end()} is {bad[0]!r}; use . G S (free) and @ O T W (blocked)"
        elif len(row) != width:
            yield line, f"the row has {len(row)} cells, but the width is {width}; fix one"
