"""Places in GeoJSON, Overpass JSON, GPX and WKT, which need no extra.

The libraries get text and never a path, so a file cannot make them open another file or a URL.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from textwrap import shorten
from typing import Any

import gpxpy
import shapely
from gpxpy.gpx import GPXException
from shapely.errors import ShapelyError
from shapely.geometry import shape

from gridplan import GridplanError
from gridplan_builder._files.json_records import read_json_records
from gridplan_builder._files.text import FileError, FileWarning, Origin, open_text
from gridplan_schema._validation import brief
from .places import MAX_PLACES, Fields, Findings, FoundPlace

MAX_BYTES = 32 * 2**20
# GEOS reads a collection within a collection by recursion, and would overflow its stack.
MAX_COLLECTIONS = 100

# WGS 84, and the datums of Europe and North America, which lie within two metres of it.
_DEGREES = re.compile(r".*\b(CRS:?84h?|4326|4979|4258|4269)", re.IGNORECASE)
_SRID = re.compile(r"SRID=(\d+);", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*>")
_EXPORT = "export it in longitude and latitude (WGS 84, EPSG:4326)"
_GPX_TAGS = {"ele": "elevation", "time": "time", "cmt": "comment", "desc": "description"}
"""The usual children of a point, and gpxpy's names for them."""
# shapely does not validate GeoJSON, so malformed input can raise any of these.
_MALFORMED = (
    *(ShapelyError, ValueError, TypeError, LookupError, AttributeError),
    *(OverflowError, RecursionError),
)


def find_in_geojson(path: Path, encoding: str | None) -> Findings:
    """A collection, a feature or a geometry, or several of them, as in GeoJSON Lines."""
    count = 0
    for line, value in _json_values(path, encoding):
        if (crs := _member(value, "crs")) is not None:
            name = _member(_member(crs, "properties"), "name")
            if not (isinstance(name, str) and _DEGREES.fullmatch(name[-100:])):
                cause = f"its coordinate system is {brief(name or crs)}; {_EXPORT}"
                raise FileError(Origin(path, line), cause)
        features = _member(value, "features")
        for feature in features if isinstance(features, list) else [value]:
            count += 1
            origin = Origin(path, line if feature is value else 0, f"feature {count}")
            yield from _feature_places(origin, feature)


def _json_values(path: Path, encoding: str | None) -> Iterator[tuple[int, Any]]:
    records = read_json_records(path, MAX_BYTES, MAX_BYTES, strict=False, encoding=encoding)
    for line, _, value, error in records:
        if error:
            raise FileError(Origin(path, error.line), f"{error.cause}; {error.remedy}")
        yield line, value


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _feature_places(origin: Origin, feature: Any) -> Findings:
    written = feature.get("geometry", feature) if isinstance(feature, dict) else feature
    try:
        geometry = shapely.Point() if written is None else shape(written)
    except _MALFORMED:
        example = '{"type": "Point", "coordinates": [LONGITUDE, LATITUDE]}'
        yield FileError(origin, f"{brief(written)} is not a GeoJSON geometry; write {example}")
    else:
        yield from geometry_places(origin, geometry, _fields(_member(feature, "properties")))


def _fields(properties: Any) -> Fields:
    items = properties.items() if isinstance(properties, dict) else ()
    given = {name: value for name, value in items if value is not None}
    return {name: str(it) if type(it) in (str, int) else None for name, it in given.items()}


def find_in_overpass(path: Path, encoding: str | None) -> Findings:
    """Nodes, and the centres of ways and relations. GDAL has no driver for this format."""
    for line, value in _json_values(path, encoding):
        if remark := _member(value, "remark"):
            cause = f"the result may be incomplete, as Overpass remarks {brief(remark)}"
            yield FileWarning(Origin(path, line), cause)
        yield from _element_places(path, _items(value, "elements"))


def _items(value: Any, name: str) -> list[Any]:
    return items if isinstance(items := _member(value, name), list) else []


def _element_places(path: Path, elements: list[Any]) -> Findings:
    outlines = {str(node) for element in elements for node in _items(element, "nodes")}
    for number, element in enumerate(elements, 1):
        origin = Origin(path, part=f"element {number}")
        tags = _member(element, "tags")
        # Nodes, ways and relations are numbered separately.
        is_node = _member(element, "type") not in ("way", "relation")
        if is_node and not tags and str(_member(element, "id")) in outlines:
            continue
        centre = _member(element, "center") or element
        position = [_member(centre, "lon"), _member(centre, "lat")]
        if position == [None, None]:
            cause = "left out, as it has no position; end the query with `out center`"
            yield FileWarning(origin, cause)
            continue
        try:
            longitude, latitude = map(float, position)
        except _MALFORMED:
            yield FileError(origin, f"lon and lat are {brief(position)}; give two numbers")
        else:
            yield _place(origin, _fields(tags), latitude, longitude)


def find_in_wkt(path: Path, encoding: str | None) -> Findings:
    """One geometry per line. A geometry continues on the next line while a bracket is open."""
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        lines: list[str] = []
        for line, text in enumerate(stream, 1):
            if not lines:
                if not text.strip() or text.lstrip().startswith(("#", "```")):
                    continue
                origin = Origin(path, line)
                depth = 0
            lines.append(text)
            depth += text.count("(") - text.count(")")
            if depth <= 0:
                yield from wkt_places(origin, "".join(lines), {})
                lines.clear()
        if lines:
            yield FileError(origin, "a bracket opens here and is not closed; close it")


def wkt_places(origin: Origin, written: str, fields: Fields) -> Findings:
    text = " ".join(written.replace("\u2212", "-").upper().split())
    if srid := _SRID.match(text):
        text = text[srid.end() :]
        if not _DEGREES.fullmatch(srid[1]):
            yield FileError(origin, f"its coordinate system is {brief(srid[0][:-1])}; {_EXPORT}")
            return
    if sum(map(text.count, ("COLLECTION", "MULTI", "COMPOUND", "CURVEPOLYGON"))) > MAX_COLLECTIONS:
        cause = f"it is over the limit of {MAX_COLLECTIONS} collections; list the points instead"
        yield FileError(origin, cause)
        return
    try:
        # GEOS would stop reading at a NUL, and numpy warns of the NaN that `_place` refuses.
        with warnings.catch_warnings(action="ignore"):
            geometry = shapely.from_wkt(text.replace("\0", "?") or "POINT EMPTY")
    except (ShapelyError, NotImplementedError, UnicodeError):
        cause = f"{brief(written.strip())} cannot be read as WKT; write POINT (LONGITUDE LATITUDE)"
        yield FileError(origin, cause)
    else:
        yield from geometry_places(origin, geometry, fields)


def geometry_places(origin: Origin, geometry: Any, fields: Fields) -> Findings:
    if geometry.is_empty:
        yield FileWarning(origin, "left out, as it has no position")
    elif shapely.get_dimensions(geometry) > 0:
        yield FileWarning(origin, f"left out, as it is a {geometry.geom_type} and not a point")
    else:
        for longitude, latitude in shapely.get_coordinates(geometry).tolist():
            yield _place(origin, fields, latitude, longitude)


def find_in_gpx(path: Path, encoding: str | None) -> Findings:
    """Waypoints and the points of routes. Track points are used only if those are too few."""
    gpx = _parse_gpx(path, encoding)
    routes = [point for route in gpx.routes for point in route.points]
    tracks = list(gpx.walk(only_points=True))
    point_types = {"waypoint": gpx.waypoints, "route point": routes, "track point": tracks}
    positions = {(each.latitude, each.longitude) for each in chain(gpx.waypoints, routes)}
    if tracks and len(positions) > 1:
        del point_types["track point"]
        cause = "its tracks are left out, as it has waypoints or routes"
        yield FileWarning(Origin(path), f"{cause}; to use them, save them in a separate file")
    for point_type, points in point_types.items():
        for number, point in enumerate(points, 1):
            origin = Origin(path, part=f"{point_type} {number}")
            others = [tag for tag, name in _GPX_TAGS.items() if getattr(point, name) is not None]
            fields = {"name": point.name or "", **dict.fromkeys(others)}
            yield _place(origin, fields, point.latitude, point.longitude)


def xml_text(path: Path, encoding: str | None, format_name: str) -> str:
    with open_text(path, MAX_BYTES, encoding=encoding) as stream:
        # The text is decoded already, and a parser would decode it again as the declaration says.
        text = _XML_DECLARATION.sub(r"\1", stream.read())
    # A DOCTYPE declares entities, and a parser may open what an entity names.
    if "<!DOCTYPE" in text:
        raise GridplanError(f"it has a DOCTYPE, which {format_name} does not use; delete that")
    return text


def _parse_gpx(path: Path, encoding: str | None) -> Any:
    text = xml_text(path, encoding, "GPX")
    if sum(map(text.count, ("<wpt", "<rtept", "<trkpt"))) > MAX_PLACES:
        raise GridplanError(f"it is over the limit of {MAX_PLACES:,} points; split it")
    try:
        return gpxpy.parse(text)
    except (GPXException, ValueError, OverflowError, RecursionError) as error:
        cause = shorten(str(error.__cause__ or error), 160)
        raise GridplanError(f"it cannot be read as GPX ({cause}); export it again") from None


def _place(
    origin: Origin, fields: Fields, latitude: float, longitude: float
) -> FoundPlace | FileError:
    if abs(latitude) <= 90 and abs(longitude) <= 180:
        return FoundPlace(origin, fields, round(latitude, 9), round(longitude, 9))
    return FileError(
        origin,
        f"longitude {longitude:.10g} and latitude {latitude:.10g} are not within 180 and 90 "
        f"degrees; check their order, or {_EXPORT}",
    )
