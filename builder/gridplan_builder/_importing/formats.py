"""Which format a file is in, and so which reader it goes to: by its suffix or its start."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from gridplan import GridplanError
from gridplan_builder._files import open_text
from gridplan_builder._importing.ascii_grids import MAX_BYTES
from gridplan_builder._importing.boards import read_boards
from gridplan_builder._importing.moving_ai import Maps
from gridplan_builder._importing.places import read_places
from gridplan_builder._importing.rasters import is_tiff, read_ascii_grid, read_geotiff
from gridplan_builder._importing.results import Fault, FileWarning, Options, Origin, Results
from gridplan_builder._importing.specs import read_specs

SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "specs"),
    **dict.fromkeys((".csv", ".tsv"), "places"),
    **dict.fromkeys((".tif", ".tiff"), "geotiff"),
    ".asc": "ascii grid",
    ".map": "map",
    ".scen": "scenarios",
}
# A wildcard picks these up with the rasters that they describe.
SIDECARS = (".prj", ".tfw", ".aux.xml", ".ovr", ".msk")

_BEGINNINGS = {
    "specs": r'\A\s*(\[\s*)?\{\s*"',
    "ascii grid": r"^\s*ncols\s+\d",
    "map": r"^\s*type\s+octile",
    "scenarios": r"\A\s*version\s+\d\S*\s+\d",
    "places": r"^(?=.*\blat).*[,;\t|]",
    "boards": r"\A(?!\s*<)",
}


def read_files(paths: Sequence[Path], options: Options) -> Results:
    """Everything in all the files. A fault that ends one file leaves the others to be read."""
    formats: dict[Path, str] = {}
    for path in {path.resolve(): path for path in paths}.values():
        try:
            if not (path.name.lower().endswith(SIDECARS) and path.is_file()):
                formats[path] = _format_of(path)
        except (GridplanError, OSError) as error:
            yield _fault(path, error)
    if all(path.name.lower().endswith(SIDECARS) for path in paths):
        yield Fault(Origin(paths[0]), "this only describes a raster; name the raster itself")
    maps = Maps([path for path, form in formats.items() if form == "map"])
    readers: dict[str, Callable[[Path, Options], Results]] = {
        "specs": read_specs,
        "boards": read_boards,
        "places": read_places,
        "geotiff": read_geotiff,
        "ascii grid": read_ascii_grid,
        "scenarios": maps.read_scenarios,
        "map": maps.read_unused,
    }
    for path in sorted(formats, key=lambda path: formats[path] == "map"):
        empty = formats[path] != "map"
        try:
            for result in readers[formats[path]](path, options):
                empty = empty and isinstance(result, FileWarning)
                yield result
            if empty:
                yield Fault(Origin(path), "the file holds no task; add some, or leave it out")
        except (GridplanError, OSError) as error:
            yield _fault(path, error)


def _format_of(path: Path) -> str:
    if path.is_dir():
        raise GridplanError(f"{path}: this is a folder; name the files in it")
    if not path.is_file():
        cause = "this is a pipe or a device" if path.exists() else "there is no such file"
        raise GridplanError(f"{path}: {cause}; name a file on this computer")
    if form := "geotiff" if is_tiff(path) else SUFFIXES.get(path.suffix.lower()):
        return form
    with open_text(path, MAX_BYTES) as stream:
        head = stream.read(4096)
    for form, pattern in _BEGINNINGS.items():
        if re.search(pattern, head, re.IGNORECASE | re.MULTILINE):
            return form
    raise GridplanError(f"{path}: XML cannot be imported; export places as CSV, heights as GeoTIFF")


def _fault(path: Path, error: Exception) -> Fault:
    """An error's message begins with its own file and line, which may be a map's."""
    if isinstance(error, OSError):
        return Fault(Origin(path), f"{error.strerror or error}; check permissions and disk space")
    if place := re.fullmatch(r"(.+?)(?:, line (\d+))?: (.*)", str(error), re.DOTALL):
        return Fault(Origin(Path(place[1]), int(place[2] or 0)), place[3])
    return Fault(Origin(path), str(error))
