"""Choosing a file's reader by its suffix or its first lines."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gridplan import GridplanError
from gridplan_builder._files.text import FileError, FileWarning, NotText, Origin, open_text
from . import layer_copies
from .archives import holds, is_zip
from .ascii_grids import MAX_BYTES
from .boards import MAX_BYTES as MAX_BOARD_BYTES
from .boards import has_a_board, read_boards
from .geometries import find_in_geojson, find_in_gpx, find_in_overpass, find_in_wkt
from .layers import find_in_layers
from .moving_ai import Maps
from .osm.files import is_osm
from .osm.tasks import read_town
from .place_tables import find_in_table, has_header
from .places import read_places
from .rasters import is_tiff, read_ascii_grid, read_geotiff, read_srtm
from .results import Options, Results, encoding_warning, located
from .specs import read_specs

SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "specs"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".geojson", ".geojsonl", ".geojsons"), "geojson"),
    **dict.fromkeys((".tif", ".tiff"), "geotiff"),
    **dict.fromkeys((".shp", ".gpkg", ".kml", ".kmz"), "layers"),
    ".hgt": "srtm",
    ".gpx": "gpx",
    ".asc": "ascii grid",
    ".map": "map",
    ".scen": "scenarios",
}
# A wildcard picks these up with the rasters and layers that they belong to.
SIDECARS = (
    *(".tfw", ".aux.xml", ".ovr", ".msk", *layer_copies.COMPANIONS),
    *(".qix", ".sbn", ".sbx", ".qpj", ".qmd", ".shp.xml", ".gpkg-shm"),
)
BINARY = ("geotiff", "srtm", "layers", "osm")
"""If such a file is text or holds some, its reader sees to the encoding."""
UNKNOWN = (
    "the format is not recognised; these are: JSON tasks with a kind and a spec, text boards of "
    "S, G, # and dots, Moving AI, GeoTIFF, ESRI ASCII, SRTM, CSV, GeoJSON, Overpass JSON, GPX, "
    "WKT, KML, Shapefile, GeoPackage and OpenStreetMap"
)

_GEOJSON = re.compile(r'"features"\s*:\s*\[|"type"\s*:\s*"(Feature|(Multi)?Point|GeometryColl)')
# TopoJSON and Esri's JSON, which resemble GeoJSON.
_OTHER_JSON = re.compile(r'"type"\s*:\s*"Topology"|"geometryType"\s*:\s*"esri')
_OVERPASS = re.compile(r'"elements"\s*:\s*\[')
_TASK_FIELD = re.compile(r"""\b(kind|spec)\s*["'\u201d]?\s*:""", re.IGNORECASE)
_SIGNATURES = (
    ("specs", r'\A\s*(\[\s*)?\{\s*"'),
    ("gpx", r"\A\s*(?=<)(?s:.*)<gpx\b"),
    ("layers", r"\A\s*(?=<)(?s:.*)<(\w+:)?kml\b"),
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
    ("table", r"\d{4}[NS][\s,;|]*+\d{5}|[-+]\d{4,6}[-+]\d{5}"),
)


def read_files(paths: Sequence[Path], options: Options) -> Results:
    """Everything in all the files. An error in one file does not stop the others."""
    sidecars = {it for it in paths if it.name.lower().endswith(SIDECARS) and os.path.isfile(it)}
    sources = {os.path.realpath(path): path for path in paths if path not in sidecars}
    if not sources:
        cause = "this only goes with a raster, a .shp or a .gpkg file; name that file itself"
        yield FileError(Origin(paths[0]), cause)
    formats: dict[Path, str] = {}
    for path in sources.values():
        try:
            formats[path] = _format_of(path, options.encoding)
        except (GridplanError, OSError) as error:
            yield located(Origin(path), error)
    maps = Maps([path for path, form in formats.items() if form == "map"], options.encoding)
    readers: dict[str, Callable[[Path, Options], Results]] = {
        "specs": read_specs,
        "boards": read_boards,
        "table": partial(read_places, find_in_table),
        "geojson": partial(read_places, find_in_geojson),
        "gpx": partial(read_places, find_in_gpx),
        "wkt": partial(read_places, find_in_wkt),
        "overpass": partial(read_places, find_in_overpass, from_osm=True),
        "layers": partial(read_places, find_in_layers),
        "osm": read_town,
        "srtm": read_srtm,
        "geotiff": read_geotiff,
        "ascii grid": read_ascii_grid,
        "scenarios": maps.read_scenarios,
        "map": maps.read_unused,
    }
    for path in sorted(formats, key=lambda path: formats[path] == "map"):
        empty = formats[path] != "map"
        try:
            if formats[path] not in BINARY and not options.encoding:
                yield from encoding_warning(Origin(path), path, MAX_BYTES)
            for result in readers[formats[path]](path, options):
                empty = empty and isinstance(result, FileWarning)
                yield result
            if empty:
                yield FileError(Origin(path), "the file holds no task; add some, or leave it out")
        except (GridplanError, OSError) as error:
            yield located(Origin(path), error)


def _format_of(path: Path, encoding: str | None) -> str:
    if path.is_dir():
        raise GridplanError("this is a folder; name the files in it")
    if path.is_symlink() and not path.exists():
        raise GridplanError("this is a broken link, or a loop of symbolic links; fix the link")
    if not path.is_file():
        cause = "this is a pipe or a device" if path.exists() else "there is no such file"
        raise GridplanError(f"{cause}; name a file on this computer")
    form = _binary_format(path) or SUFFIXES.get(path.suffix.lower())
    if form and form != "specs":
        return form
    try:
        form = _text_format(path, form, encoding)
    except NotText:
        raise GridplanError(f"{UNKNOWN}; if it is text in UTF-16, give --encoding") from None
    if form is None:
        raise GridplanError(UNKNOWN)
    return form


def _binary_format(path: Path) -> str | None:
    if is_zip(path):
        if holds(path, (".hgt",)):
            return "srtm"
        if holds(path, layer_copies.SUFFIXES):
            return "layers"
        raise GridplanError(
            "this is a workbook, or an archive without KML, a Shapefile, a GeoPackage or an SRTM "
            "tile; save the sheet as CSV, or unpack the archive"
        )
    if is_osm(path):
        return "osm"
    if layer_copies.binary_suffix(path):
        return "layers"
    return "geotiff" if is_tiff(path) else None


def _text_format(path: Path, by_suffix: str | None, encoding: str | None) -> str | None:
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        text = stream.read(MAX_BOARD_BYTES)
    head = text[:4096]
    form = by_suffix or _signature(head)
    if not text.strip():
        return form or "boards"
    if form == "specs":
        return _json_format(head, text)
    if form == "table":
        # Many formats have rows of numbers further down, under a preamble of their own.
        top = "\n".join(head.strip().splitlines()[:3])
        if _signature(top) != "table" and not has_header(path, encoding):
            form = None
    if form is None and path.suffix.lower() == ".wkt":
        return "wkt"
    if form is None and has_a_board(text):
        return "boards"
    return None if form == "xml" else form


def _signature(head: str) -> str | None:
    return next((name for name, start in _SIGNATURES if re.search(f"(?im){start}", head)), None)


def _json_format(head: str, text: str) -> str | None:
    if '"spec"' in head:
        # A spec may hold geometry, and a place may have a property called spec. The first decides.
        head = _TASK_FIELD.split(head)[0]
    if _OTHER_JSON.search(head) and '"Feature' not in head:
        return None
    if _GEOJSON.search(head):
        return "geojson"
    if _OVERPASS.search(head):
        return "overpass"
    return "specs" if _TASK_FIELD.search(text) else None
