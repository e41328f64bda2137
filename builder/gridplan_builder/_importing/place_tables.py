"""A table of places: which of its columns give the position, in degrees or as WKT."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from gridplan import GridplanError
from gridplan_builder._files.tables import Columns, NoHeader, TableRow, header_key, read_table
from gridplan_builder._files.text import FileError, FileWarning, Origin
from gridplan_schema._validation import brief
from . import angles
from .angles import HEMISPHERES
from .geometries import wkt_places
from .places import MAX_FIELDS, MAX_PLACES, NAMES, Fields, Findings, FoundPlace, field_label

_AXIS_WORDS = {
    "latitude": ("latitude", "lat", "latitud", "latitudine", "lattitude", "breite", "breitengrad"),
    "longitude": (
        *("longitude", "lon", "long", "lng", "longtitude", "longitud", "longitudine"),
        *("länge", "laenge", "längengrad"),
    ),
}
# A header is a word for the axis with one of these words before or after it.
_WHOLE_ANGLE = ("", "dd", "dec", "decimal", "decimal degrees", "dec deg", "dms", "ddm")
_DEGREES = ("deg", "degrees", "degree", "degs", "d", "grad")
_MINUTES = ("min", "minutes", "minute", "mins", "m", "minuten", "decimal minutes", "dec min")
_SECONDS = ("sec", "seconds", "second", "secs", "s", "sekunden", "sek")
_ANY_ANGLE = (*_WHOLE_ANGLE, *_DEGREES, "wgs84", "gps", "geo")
_HEMISPHERE = ("hemisphere", "hemis", "hemi", "hem")
_DIRECTION = ("dir", "direction", "ref", "h", "cardinal", "sign")
_LETTERS = {
    "latitude": ("N/S", "N or S", "north/south"),
    "longitude": ("E/W", "E or W", "east/west"),
}


def _headers(axis: str, words: Sequence[str]) -> list[str]:
    after = [f"{name} {word}".strip() for word in words for name in _AXIS_WORDS[axis]]
    # With one letter in front it is another word: `dlat` is a difference, and `mlat` is magnetic.
    before = [f"{word} {name}" for word in words if len(word) > 1 for name in _AXIS_WORDS[axis]]
    return after + before


COLUMNS = {
    "name": NAMES,
    "latitude": [*_headers("latitude", _ANY_ANGLE), "latitude N", "lat N", "stop lat", "y"],
    "longitude": [*_headers("longitude", _ANY_ANGLE), "longitude E", "lon E", "stop lon", "x"],
    # Listed so that a second column of this name is an error. Otherwise it would be ignored.
    "hemisphere": _HEMISPHERE,
}
_GEOMETRY = "the WKT"
WKT_COLUMNS = {
    "name": NAMES,
    _GEOMETRY: ["WKT", "geometry", "geom", "the geom", "wkt geom", "geometry wkt", "shape"],
}
_POSITION = "the position"
POSITION_COLUMNS = {
    "name": NAMES,
    _POSITION: ["coordinates", "coords", "position", "lat lon", "lat long", "lat lng"],
}
_OPTIONAL = ("name", "hemisphere")
_UNIT = re.compile(
    r"[(\[]?(-|°|deg|degrees|decimal degrees|dd|dms)[\s_]?[NE]?[)\]]?", re.IGNORECASE
)
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")

Cells = dict[str, str]


class _Axis(NamedTuple):
    """The headers of the columns that give a latitude, or a longitude."""

    name: str
    wholes: list[str]
    """Each holds the angle on its own."""
    parts: list[str]
    """Degrees, minutes and perhaps seconds, or none of them."""
    hemispheres: list[str]

    def degrees(self, cells: Cells) -> float:
        written = [cells[header] for header in self.wholes]
        if self.parts:
            written.append(angles.one_angle(self.name, *(cells[header] for header in self.parts)))
        hemispheres = [cells[header] for header in self.hemispheres]
        return angles.agreed_degrees(self.name, written, hemispheres)


def _matching(headers: Collection[str], spellings: Sequence[str]) -> list[str]:
    keys = set(map(header_key, spellings))
    return [header for header in headers if header_key(header) in keys]


def _axis(name: str, headers: Collection[str]) -> _Axis:
    """`read_table` gives the likeliest column under `name`, and the rest under their headers."""

    def called(words: Sequence[str]) -> list[str]:
        return _matching(headers, _headers(name, words))

    parts = []
    # Beside `lat_max`, `lat_min` is the edge of a box.
    if called(_MINUTES) and not called(("max", "maximum")):
        parts = [*(called(_DEGREES) or [name])[:1], called(_MINUTES)[0], *called(_SECONDS)[:1]]
    hemisphere_headers = _headers(name, (*_HEMISPHERE, *_DIRECTION, *_LETTERS[name]))
    hemisphere_headers += [f"gps {name} ref", *_LETTERS[name]]
    if name == "latitude":
        hemisphere_headers.append("hemisphere")
    wholes = [each for each in called((*_WHOLE_ANGLE, *_DEGREES)) if each not in parts]
    return _Axis(name, wholes, parts, _matching(headers, hemisphere_headers))


def find_in_table(path: Path, encoding: str | None) -> Findings:
    findings = list(islice(_findings(path, encoding), MAX_PLACES + 1))
    yield from findings
    places = [each for each in findings if isinstance(each, FoundPlace)]
    yield from _unused_column_errors(path, places)


def _findings(path: Path, encoding: str | None) -> Findings:
    records = _records(path, encoding)
    if (first := next(records, None)) is None:
        return
    headers = first.cells.keys()
    # A spreadsheet may save thousands of empty columns, which count as one.
    if len(set(map(str.strip, headers))) > MAX_FIELDS:
        raise GridplanError(f"it is over the limit of {MAX_FIELDS:,} columns; delete some")
    axes = [] if _GEOMETRY in headers else [_axis(name, headers) for name in HEMISPHERES]
    if _POSITION in headers:
        axes = [_Axis(name, [name], [], []) for name in HEMISPHERES]
    used = {each for it in axes for each in (*it.wholes, *it.parts, *it.hemispheres)}
    used |= {_GEOMETRY, _POSITION}
    geometries = _matching(headers, WKT_COLUMNS[_GEOMETRY])
    free = [header for header in headers if header not in used and header not in geometries]
    for record in chain([first], records):
        origin, cells = Origin(path, record.line), record.cells
        # Empty cells are dropped to save memory. The first row keeps them, for the column order.
        texts = {header: cells[header] for header in free if cells[header] or record is first}
        fields = texts | {header: None for header in geometries if cells[header].strip()}
        if record.error:
            yield FileError(origin, record.error)
        elif _is_comment(cells, first=record is first):
            continue
        elif _is_summary([cells[header] for header in free[:2]]):
            yield FileWarning(origin, "the row is a summary, not a place, and is left out")
        elif axes:
            yield from _place(origin, axes, cells, fields)
        else:
            yield from wkt_places(origin, cells[_GEOMETRY], fields)


def _records(path: Path, encoding: str | None) -> Iterator[TableRow]:
    """Prefers columns of degrees, since a geometry beside them may be a polygon or projected."""

    def under(columns: Columns) -> Iterator[TableRow]:
        rows = read_table(path, columns, _OPTIONAL, encoding=encoding, others=MAX_FIELDS + 1)
        return chain(list(islice(rows, 1)), rows)

    try:
        return under(COLUMNS)
    except NoHeader:
        for columns in (WKT_COLUMNS, POSITION_COLUMNS):
            with suppress(NoHeader):
                return under(columns)
        raise


def has_header(path: Path, encoding: str | None) -> bool:
    try:
        _records(path, encoding)
    except NoHeader:
        return False
    return True


def _is_comment(cells: Cells, *, first: bool) -> bool:
    """A comment, a code fence, or a row of units under the header."""
    position = [cells.get(axis, "").strip() for axis in HEMISPHERES]
    if first and not cells.get("name", "").strip(" -") and all(map(_UNIT.fullmatch, position)):
        return True
    wanted = [cells.get(name, "") for name in ("name", *HEMISPHERES, _GEOMETRY, _POSITION)]
    filled = [cell for cell in wanted if cell.strip()] or list(filter(str.strip, cells.values()))
    return len(filled) == 1 and filled[0].startswith(("#", "```"))


def _is_summary(labels: Sequence[str]) -> bool:
    """A spreadsheet labels such a row under the names, or else in its first column."""
    label = next(filter(str.strip, labels), "")
    return label.strip(" :").lower() in _SUMMARIES


def _place(origin: Origin, axes: Sequence[_Axis], cells: Cells, fields: Fields) -> Findings:
    if _POSITION in cells:
        try:
            cells = angles.split_position(cells[_POSITION])
        except GridplanError as error:
            yield FileError(origin, str(error))
            return
    position = []
    for axis in axes:
        try:
            position.append(axis.degrees(cells))
        except GridplanError as error:
            yield FileError(origin, str(error))
    if len(position) < 2:
        return
    # A spreadsheet saves the longitude 00012.6 as 12.6, which would pass for degrees.
    if len({angles.packed_parts(it.name, cells[it.name], bool(it.hemispheres)) for it in axes}) > 1:
        given = " and ".join(brief(cells[axis.name]) for axis in axes)
        remedy = "write both with all their leading zeros, as in 463036N and 0081236E"
        yield FileError(origin, f"the angles {given} are not packed alike; {remedy}")
    else:
        yield FoundPlace(origin, fields, *position)


def _unused_column_errors(path: Path, places: Sequence[FoundPlace]) -> Iterator[FileError]:
    """Unused columns that seem to be part of the position. Ignoring them would move the places."""
    columns: dict[str, set[str]] = {}
    for place in places:
        for header, cell in place.fields.items():
            if header != "name" and cell and cell.strip():
                columns.setdefault(header, set()).add(cell)
    degrees = {axis: [getattr(place, axis) for place in places] for axis in HEMISPHERES}
    if all(each.is_integer() for each in chain(*degrees.values())):
        for label in dict.fromkeys(
            map(field_label, _matching(columns, ("", *_MINUTES, *_SECONDS)))
        ):
            yield FileError(
                Origin(path),
                f"all degrees are whole, and {label} may hold their minutes or seconds; call such "
                "columns lat_min, lat_sec, lon_min and lon_sec, or give it a header that says "
                "what it holds",
            )
    ambiguous = _matching(columns, ("", *_DIRECTION))
    axis_of: dict[str, str] = {}
    for header, cells in columns.items():
        for axis, (positive, negative) in HEMISPHERES.items():
            if not all(angles.hemisphere_of(cell) in (positive, negative) for cell in cells):
                continue
            matters = header in ambiguous or negative in map(str.strip, cells)
            if matters and min(degrees[axis]) >= 0:
                axis_of.setdefault(field_label(header), axis)
    for label, axis in axis_of.items():
        yield FileError(
            Origin(path),
            f"no {axis} is negative, and {label} seems to hold hemispheres; "
            "call such columns lat_hemisphere and lon_hemisphere, or delete it",
        )
