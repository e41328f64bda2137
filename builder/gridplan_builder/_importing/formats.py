"""Choosing a file's reader by its suffix or its first lines."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gridplan import GridplanError
from gridplan_builder._files.text import FileError, FileWarning, Origin, WrongEncoding, open_text
from gridplan_schema._validation import brief
from .ascii_grids import MAX_BYTES
from .boards import read_boards
from .geometries import find_in_geojson, find_in_gpx, find_in_wkt
from .moving_ai import Maps
from .place_tables import find_in_table
from .places import read_places
from .rasters import is_tiff, read_ascii_grid, read_geotiff
from .results import Options, Results
from .specs import read_specs

SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "specs"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".geojson", ".geojsonl", ".geojsons"), "geojson"),
    **dict.fromkeys((".tif", ".tiff"), "geotiff"),
    ".gpx": "gpx",
    ".asc": "ascii grid",
    ".map": "map",
    ".scen": "scenarios",
}
# A wildcard picks these up with the rasters that they describe.
SIDECARS = (".prj", ".tfw", ".aux.xml", ".ovr", ".msk")

_GEOJSON = re.compile(r'"features"\s*:\s*\[|"type"\s*:\s*"(Feature|(Multi)?Point|GeometryColl)')
_SIGNATURES = (
    ("specs", r'\A\s*(\[\s*)?\{\s*"'),
    ("gpx", r"\A\s*(?=<)(?s:.*)<gpx\b"),
    ("xml", r"\A\s*<"),
    ("ascii grid", r"^\s*ncols\s+\d"),
    ("map", r"^\s*type\s+octile"),
    ("scenarios", r"\A\s*version\s+\d\S*\s+\d"),
    # This comes before the tables, because a board's title can look like a header.
    ("boards", r"^(?=.*[SG])(?=.*[.#])[ \t.#SG]+$"),
    ("table", r"^(?=.*\blat).*[,;\t|]|^(.*[,;\t|])?\W*(wkt|geometry|(the_)?geom)\W*([,;\t|]|$)"),
    ("wkt", r"^\s*(srid=\d+;)?((multi)?(point|linestring|polygon)|geometrycollection)[ zm]*\("),
    # Rows of places without a header: two decimals side by side, or two numbers after a word.
    ("table", r"""\d[.,]\d++°?[ NS"]*+[,;|\s]++"?[-+]?\d++[.,]\d\d|\d\.\d++[,;|\s]++-?\d++\.\d"""),
    ("table", r"""[^\W\d]{2}"?([,;\t|] *-?\d+([.,]\d+)?){2}"""),
)


def read_files(paths: Sequence[Path], options: Options) -> Results:
    """Everything in all the files. An error in one file does not stop the others."""
    by_file: dict[str, tuple[Path, str]] = {}
    for path in dict.fromkeys(paths):
        try:
            if not (path.name.lower().endswith(SIDECARS) and path.is_file()):
                by_file[os.path.realpath(path)] = path, _format_of(path, options.encoding)
        except (GridplanError, OSError) as error:
            yield _located(path, error)
    formats = dict(by_file.values())
    if all(path.name.lower().endswith(SIDECARS) for path in paths):
        yield FileError(Origin(paths[0]), "this only describes a raster; name the raster itself")
    maps = Maps([path for path, form in formats.items() if form == "map"], options.encoding)
    readers: dict[str, Callable[[Path, Options], Results]] = {
        "specs": read_specs,
        "boards": read_boards,
        "table": partial(read_places, find_in_table),
        "geojson": partial(read_places, find_in_geojson),
        "gpx": partial(read_places, find_in_gpx),
        "wkt": partial(read_places, find_in_wkt),
        "geotiff": read_geotiff,
        "ascii grid": read_ascii_grid,
        "scenarios": maps.read_scenarios,
        "map": maps.read_unused,
    }
    for path in sorted(formats, key=lambda path: formats[path] == "map"):
        empty = formats[path] != "map"
        try:
            if formats[path] != "geotiff" and not options.encoding:
                yield from _encoding_warning(path)
            for result in readers[formats[path]](path, options):
                empty = empty and isinstance(result, FileWarning)
                yield result
            if empty:
                yield FileError(Origin(path), "the file holds no task; add some, or leave it out")
        except (GridplanError, OSError) as error:
            yield _located(path, error)


def _format_of(path: Path, encoding: str | None) -> str:
    if path.is_dir():
        raise GridplanError("this is a folder; name the files in it")
    if path.is_symlink() and not path.exists():
        raise GridplanError("this is a broken link, or a loop of symbolic links; fix the link")
    if not path.is_file():
        cause = "this is a pipe or a device" if path.exists() else "there is no such file"
        raise GridplanError(f"{cause}; name a file on this computer")
    form = "geotiff" if is_tiff(path) else SUFFIXES.get(path.suffix.lower())
    if form and form != "specs":
        return form
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        head = stream.read(4096)
    matches = (name for name, start in _SIGNATURES if re.search(f"(?im){start}", head))
    form = form or next(matches, None)
    if form == "xml":
        remedy = "export places as GPX, GeoJSON or CSV, and heights as GeoTIFF"
        raise GridplanError(f"the only XML format that can be imported is GPX; {remedy}")
    if form == "specs" and _GEOJSON.search(head) and '"spec"' not in head:
        return "geojson"
    return form or ("wkt" if path.suffix.lower() == ".wkt" else "boards")


def _encoding_warning(path: Path) -> Results:
    """Windows-1252 is only a guess, so the user is shown a word as it was read."""
    with open_text(path, MAX_BYTES) as stream:
        for line, text in enumerate(stream if stream.encoding == "cp1252" else (), 1):
            if not text.isascii() and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
                yield FileWarning(
                    Origin(path, line),
                    "the text is not UTF-8, and is read as Windows-1252 (cp1252), which gives "
                    f"{brief(word[0])}; if that is wrong, give --encoding, such as cp1250",
                )
                return


def _located(path: Path, error: Exception) -> FileError:
    """Gives an error the file that was being read, unless it has an origin already."""
    if isinstance(error, WrongEncoding):
        return FileError(error.origin, f"{error.cause}, or give --encoding")
    if isinstance(error, FileError):
        return error
    if isinstance(error, OSError):
        error = GridplanError(f"{error.strerror or error}; check permissions and disk space")
    return FileError(Origin(path), str(error))
