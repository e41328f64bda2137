"""Making KML, a Shapefile or a GeoPackage safe for GDAL to read.

GDAL chooses a driver by a file's content, and many drivers open what a file or its name refers to.
pyogrio cannot limit the drivers. So GDAL gets only a checked copy, in a folder of its own.
"""

import re
import shutil
import sqlite3
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

from gridplan import GridplanError
from gridplan_builder._files.text import FileError, FileWarning, Origin, open_text
from gridplan_schema._validation import brief
from .archives import MAX_BYTES
from .geometries import xml_text
from .results import encoding_warning

SUFFIXES = (".kml", ".shp", ".gpkg")
COMPANIONS = (".shx", ".dbf", ".prj", ".cpg", ".gpkg-wal")
MAX_PROJECTION_BYTES = 2**20

_MAGIC = {b"\0\0\x27\x0a\0\0\0\0": ".shp", b"SQLite f": ".gpkg"}
# A coordinate system can give the path or URL of a grid, or of further definitions.
_LINKED_FILE = re.compile(
    r'(=|GRIDS"\s*,\s*"|PARAMETERFILE\W*+[^"]{0,200}"\s*,\s*")[^"=]*[/\\]', re.IGNORECASE
)
_KML_TAGS = {
    *("name", "description", "ExtendedData", "Data", "value", "SchemaData", "SimpleData"),
    *("SimpleField", "MultiGeometry", "Point", "LineString", "LinearRing", "Polygon"),
    *("outerBoundaryIs", "coordinates"),
}
"""What a placemark or a schema keeps. Styles and models can refer to other files."""
_KML_ATTRIBUTES = ("id", "name", "type", "schemaUrl")
_NUMBER = r"[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d++)?"
_POSITION = re.compile(rf"{_NUMBER}(,{_NUMBER}){{1,2}}", re.ASCII)

Copying = Generator[FileWarning, None, Path]


def binary_suffix(path: Path) -> str | None:
    """The suffix of a Shapefile or a GeoPackage, if the file begins like one."""
    with path.open("rb") as file:
        return _MAGIC.get(file.read(8))


def safe_copy(origin: Origin, file: Path, folder: Path, encoding: str | None) -> Copying:
    suffix = binary_suffix(file)
    if suffix == ".shp":
        return _shapefile(origin, file, folder / "places.shp")
    if suffix == ".gpkg":
        return _geopackage(origin, file, folder / "places.gpkg")
    if file.suffix.lower() in _MAGIC.values():
        raise GridplanError("its content is neither a Shapefile nor a GeoPackage; export it again")
    return _kml(origin, file, folder / "places.kml", encoding)


def _copy_with(companions: tuple[str, ...], file: Path, copy: Path) -> None:
    """Old programs write suffixes in capitals, and not always all of them."""
    sources = {copy: file}
    for suffix in companions:
        for each in filter(Path.is_file, map(file.with_suffix, (suffix.upper(), suffix))):
            sources[copy.with_suffix(suffix)] = each
    if sum(each.stat().st_size for each in sources.values()) > MAX_BYTES:
        raise GridplanError(f"it is over the limit of {MAX_BYTES >> 30} GiB; export fewer features")
    for target, source in sources.items():
        shutil.copyfile(source, target)


def _check_projection(definition: str) -> None:
    if _LINKED_FILE.search(definition):
        cause = "its coordinate system refers to another file, and gridplan follows no links"
        raise GridplanError(f"{cause}; export it in a system with an EPSG code")


def _shapefile(origin: Origin, file: Path, copy: Path) -> Copying:
    _copy_with((".shx", ".dbf", ".prj", ".cpg"), file, copy)
    if not copy.with_suffix(".shx").exists():
        raise GridplanError("its .shx file is missing; put that beside it")
    if not copy.with_suffix(".dbf").exists():
        yield FileWarning(origin, "its .dbf file is missing, so the places are numbered")
    if (projection := copy.with_suffix(".prj")).exists():
        with open_text(projection, MAX_PROJECTION_BYTES) as stream:
            definition = stream.read().strip()
        _check_projection(definition)
        projection.write_text(definition, encoding="utf-8")
    return copy


def _geopackage(origin: Origin, file: Path, copy: Path) -> Copying:
    # While a program has the file open, its latest edits are in the write-ahead log.
    _copy_with((".gpkg-wal",), file, copy)
    try:
        # A virtual table can read another file, and a view can run for ever.
        with closing(sqlite3.connect(copy)) as database, database:
            database.execute("PRAGMA writable_schema = ON")
            database.execute("DELETE FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE %'")
        with closing(sqlite3.connect(copy)) as database:
            for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
                for value in row:
                    _check_projection(str(value))
            removed = database.execute(
                "SELECT table_name FROM gpkg_contents WHERE data_type = 'features' "
                "AND lower(table_name) NOT IN (SELECT lower(name) FROM sqlite_master)"
            ).fetchall()
    except sqlite3.Error as error:
        cause = f"it cannot be read as a GeoPackage ({brief(str(error))})"
        raise GridplanError(f"{cause}; export it again") from None
    for (name,) in removed:
        cause = f"the layer {brief(name)} is left out, as it is a view or a link"
        yield FileWarning(origin, f"{cause}; to use it, export it as a table")
    return copy


def _kml(origin: Origin, file: Path, copy: Path, encoding: str | None) -> Copying:
    """The copy has no folders, since GDAL would parse the whole file again for each."""
    if not encoding:
        yield from encoding_warning(origin, file, MAX_BYTES)
    try:
        root = ElementTree.fromstring(xml_text(file, encoding, "KML"))
    except ElementTree.ParseError as error:
        raise GridplanError(f"it cannot be read as KML ({error}); export it again") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("kml", "Document", "Folder"):
        raise GridplanError(f"its content is {brief(root.tag)} and not KML; export it again")
    if root.find(".//NetworkLink") is not None:
        cause = "its network links are not followed"
        yield FileWarning(origin, f"{cause}; to use their places, download and name those files")
    placemarks = list(root.iter("Placemark"))
    kml = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = ElementTree.SubElement(kml, "Document")
    document.extend([*root.iter("Schema"), *placemarks])
    for kept in document:
        for element in kept.iter():
            element[:] = [child for child in element if _is_kept(child)]
            element.attrib = {
                name: text for name, text in element.items() if name in _KML_ATTRIBUTES
            }
    for number, placemark in enumerate(placemarks, 1):
        for point in placemark.iterfind(".//Point/coordinates"):
            point.text = _position(origin.within(f"feature {number}"), point.text or "")
    try:
        ElementTree.ElementTree(kml).write(copy, encoding="utf-8")
    except RecursionError:
        raise GridplanError("its geometries are nested too deeply; list the points") from None
    return copy


def _is_kept(element: ElementTree.Element) -> bool:
    """GDAL would put a point without coordinates at 0, 0."""
    is_empty_point = element.tag == "Point" and not element.findtext("coordinates", "").strip()
    return element.tag in _KML_TAGS and not is_empty_point


def _position(origin: Origin, written: str) -> str:
    """GDAL reads a typo or a missing number as 0, and decimal commas as separators."""
    text = ",".join(map(str.strip, written.replace("\u2212", "-").split(",")))
    if not _POSITION.fullmatch(text):
        cause = f"the coordinates are {brief(written.strip())}"
        raise FileError(origin, f"{cause}; write LONGITUDE,LATITUDE, such as 8.21,46.51")
    return text
