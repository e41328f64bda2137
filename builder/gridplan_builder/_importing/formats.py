"""Which format a file is in, and so which reader it goes to: by its suffix or its start."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gridplan import GridplanError
from gridplan._data.paths import real_path
from gridplan_builder._files.text import WrongEncoding, open_text
from gridplan_builder._importing.ascii_grids import MAX_BYTES
from gridplan_builder._importing.boards import read_boards
from gridplan_builder._importing.geometries import find_in_geojson, find_in_gpx, find_in_wkt
from gridplan_builder._importing.moving_ai import Maps
from gridplan_builder._importing.place_tables import find_in_table
from gridplan_builder._importing.places import read_places
from gridplan_builder._importing.rasters import is_tiff, read_ascii_grid, read_geotiff
from gridplan_builder._importing.results import Fault, FileWarning, Options, Origin, Results
from gridplan_builder._importing.specs import read_specs
from gridplan_schema._validation import brief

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
_BEGINNINGS = (
    ("specs", r'\A\s*(\[\s*)?\{\s*"'),
    ("gpx", r"\A\s*(?=<)(?s:.*)<gpx\b"),
    ("xml", r"\A\s*<"),
    ("ascii grid", r"^\s*ncols\s+\d"),
    ("map", r"^\s*type\s+octile"),
    ("scenarios", r"\A\s*version\s+\d\S*\s+\d"),
    # A row with a start or a goal settles it, whatever a title may resemble.
    ("boards", r"^(?=.*[SG])(?=.*[.#])[ \t.#SG]+$"),
    ("table", r"^(?=.*\blat).*[,;\t|]|^(.*[,;\t|])?\W*(wkt|geometry|(the_)?geom)\W*([,;\t|]|$)"),
    ("wkt", r"^\s*(srid=\d+;)?((multi)?(point|linestring|polygon)|geometrycollection)[ zm]*\("),
    # Rows of places without a header: two decimals side by side, or two numbers after a word.
    ("table", r"""\d[.,]\d++°?[ NS"]*+[,;|\s]++"?[-+]?\d++[.,]\d\d|\d\.\d++[,;|\s]++-?\d++\.\d"""),
    ("table", r"""[^\W\d]{2}"?([,;\t|] *-?\d+([.,]\d+)?){2}"""),
)


def read_files(paths: Sequence[Path], options: Options) -> Results:
    """Everything in all the files. A fault that ends one file leaves the others to be read."""
    by_file: dict[Path, tuple[Path, str]] = {}
    for path in dict.fromkeys(paths):
        try:
            if not (path.name.lower().endswith(SIDECARS) and path.is_file()):
                file = real_path(path)
                by_file[file] = path, _format_of(path, options.encoding)
        except (GridplanError, OSError) as error:
            yield _fault(path, error)
    formats = dict(by_file.values())
    if all(path.name.lower().endswith(SIDECARS) for path in paths):
        yield Fault(Origin(paths[0]), "this only describes a raster; name the raster itself")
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
                yield from _assumed_encoding(path)
            for result in readers[formats[path]](path, options):
                empty = empty and isinstance(result, FileWarning)
                yield result
            if empty:
                yield Fault(Origin(path), "the file holds no task; add some, or leave it out")
        except (GridplanError, OSError) as error:
            yield _fault(path, error)


def _format_of(path: Path, encoding: str | None) -> str:
    if path.is_dir():
        raise GridplanError(f"{path}: this is a folder; name the files in it")
    if not path.is_file():
        cause = "this is a pipe or a device" if path.exists() else "there is no such file"
        raise GridplanError(f"{path}: {cause}; name a file on this computer")
    form = "geotiff" if is_tiff(path) else SUFFIXES.get(path.suffix.lower())
    if form and form != "specs":
        return form
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        head = stream.read(4096)
    flags = re.IGNORECASE | re.MULTILINE
    form = form or next(
        (form for form, start in _BEGINNINGS if re.search(start, head, flags)), None
    )
    if form == "xml":
        raise GridplanError(
            f"{path}: of XML, only GPX can be imported; export places as GPX, GeoJSON or CSV, "
            "and heights as GeoTIFF"
        )
    if form == "specs" and _GEOJSON.search(head) and '"spec"' not in head:
        return "geojson"
    return form or ("wkt" if path.suffix.lower() == ".wkt" else "boards")


def _assumed_encoding(path: Path) -> Results:
    """UTF-8 and a byte order mark speak for themselves. Any other encoding is a guess."""
    with open_text(path, MAX_BYTES, errors="replace") as stream:
        if stream.encoding in ("utf_8_sig", "utf_16", "utf_32"):
            return
        name = "Windows-1252 (cp1252)" if stream.encoding == "cp1252" else stream.encoding
        pieces, line = iter(lambda: stream.readline(2**16), ""), 1
        for text in pieces:
            if found := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", "" if text.isascii() else text):
                yield FileWarning(
                    Origin(path, line),
                    f"the text is not UTF-8, and is read as {name}, which gives "
                    f"{brief(found[0])}; if that is wrong, give --encoding, such as cp1250",
                )
                return
            line += text.endswith("\n")


def _fault(path: Path, error: Exception) -> Fault:
    """An error's message begins with its own file and line, which may be a map's."""
    if isinstance(error, OSError):
        return Fault(Origin(path), f"{error.strerror or error}; check permissions and disk space")
    message = f"{error}, or give --encoding" if isinstance(error, WrongEncoding) else str(error)
    if place := re.fullmatch(r"(.+?)(?:, line (\d+))?: (.*)", message, re.DOTALL):
        return Fault(Origin(Path(place[1]), int(place[2] or 0)), place[3])
    return Fault(Origin(path), message)
