"""A table of places, with latitudes and longitudes as people write them, or with WKT."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from gridplan import GridplanError
from gridplan_builder._files import NoHeader, TableRow, header_key, read_table
from gridplan_builder._importing.geometries import wkt_places
from gridplan_builder._importing.places import NAMES, Findings, FoundPlace
from gridplan_builder._importing.results import Fault, FileWarning, Origin
from gridplan_schema._validation import brief

MAX_COLUMNS_FOR_A_NAME = 64


def _spellings(*words: str) -> list[str]:
    units = ("", "deg", "degrees", "dd", "dec", "decimal", "decimal degrees", "dms", "wgs84")
    return [f"{word} {unit}".strip() for unit in units for word in words] + [
        f"{lead} {word}" for lead in ("decimal", "gps", "geo") for word in words
    ]


COLUMNS = {
    "name": NAMES,
    "latitude": [
        *_spellings("latitude", "lat"),
        *("latitude N", "lat N", "stop lat", "lattitude", "latitud", "latitudine"),
        *("breite", "breitengrad", "y"),
    ],
    "longitude": [
        *_spellings("longitude", "lon", "long", "lng"),
        *("longitude E", "lon E", "stop lon", "longtitude", "longitud", "longitudine"),
        *("länge", "laenge", "längengrad", "x"),
    ],
    "latitude's letter": ["N/S", "lat dir", "lat ref", "lat hemisphere"],
    "longitude's letter": ["E/W", "lon dir", "lon ref", "lon hemisphere"],
}
WKT_COLUMNS = {
    "name": NAMES,
    "geometry": ["WKT", "geometry", "geom", "the geom", "wkt geom", "geometry wkt", "shape"],
}
_OPTIONAL = ("name", "latitude's letter", "longitude's letter")
_UNIT = re.compile(
    r"[(\[]?(-|°|deg|degrees|decimal degrees|dd|dms)[\s_]?[NE]?[)\]]?", re.IGNORECASE
)
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")

_AXES = {"latitude": (90, "NS"), "longitude": (180, "EW")}
_SIGNS = str.maketrans(
    {"\u2212": "-", "\u2013": "-", ",": ".", "\u200b": None, "\u200e": None}
    | dict.fromkeys("\u00ba\u02da", "°")
    | dict.fromkeys("\u2032\u2019", "'")
    | dict.fromkeys("\u2033\u201d", '"')
)
_NUMBER = r"(?:\d++\.?+\d*+|\.\d++)"
_ANGLE = re.compile(
    rf"""(?P<before>[NSEW])?\s*(?P<sign>[-+])?\s*
    (?P<degrees>{_NUMBER}(?:E[-+]\d+)?)\s*(?:°|DEG|:)?\s*
    (?:(?P<minutes>{_NUMBER})\s*[':]?\s*(?:(?P<seconds>{_NUMBER})\s*(?:"|'')?\s*)?)?
    (?P<after>[NSEW])?""",
    re.VERBOSE,
)
# How spreadsheets keep a number as text.
_AS_TEXT = re.compile(r"""^'|^="(.*)"$""")


def find_in_table(path: Path, encoding: str | None) -> Findings:
    for number, record in enumerate(_records(path, encoding)):
        origin, cells = Origin(path, record.line), record.cells
        if record.fault:
            yield Fault(origin, record.fault)
        elif _is_comment(cells, first=number == 0):
            continue
        elif _is_summary(cells):
            yield FileWarning(origin, "the row is a summary, not a place, and is left out")
        elif cells.keys() >= _AXES.keys():
            yield from _place(origin, cells)
        else:
            yield from wkt_places(origin, cells["geometry"], _fields(cells))


def _records(path: Path, encoding: str | None) -> Iterator[TableRow]:
    """Columns of degrees come first: beside them, a geometry may be an outline, or projected."""

    def under(columns: dict[str, list[str]]) -> Iterator[TableRow]:
        rows = read_table(
            path, columns, _OPTIONAL, encoding=encoding, others=MAX_COLUMNS_FOR_A_NAME
        )
        return chain(list(islice(rows, 1)), rows)

    try:
        return under(COLUMNS)
    except NoHeader:
        with suppress(NoHeader):
            return under(WKT_COLUMNS)
        raise


def _fields(cells: dict[str, str]) -> dict[str, str]:
    """The cells that may hold a name."""
    return {header: cell for header, cell in cells.items() if not _is_position(header)}


@lru_cache(2 * MAX_COLUMNS_FOR_A_NAME)
def _is_position(header: str) -> bool:
    is_geometry = header_key(header) in map(header_key, WKT_COLUMNS["geometry"])
    return is_geometry or (header in COLUMNS and header != "name")


def _is_comment(cells: dict[str, str], *, first: bool) -> bool:
    """A comment, a code fence, or a row of units under the header."""
    position = [cells.get(axis, "").strip() for axis in _AXES]
    if first and not cells.get("name", "").strip(" -") and all(map(_UNIT.fullmatch, position)):
        return True
    wanted = [cell for name, cell in cells.items() if name in COLUMNS or name in WKT_COLUMNS]
    filled = [cell for cell in wanted if cell.strip()] or list(filter(str.strip, cells.values()))
    return len(filled) == 1 and filled[0].startswith(("#", "```"))


def _is_summary(cells: dict[str, str]) -> bool:
    label = cells.get("name", next(iter(_fields(cells).values()), ""))
    return label.strip(" :").lower() in _SUMMARIES


def _place(origin: Origin, cells: dict[str, str]) -> Findings:
    position = []
    for axis in _AXES:
        try:
            position.append(read_degrees(axis, cells[axis] + cells.get(f"{axis}'s letter", "")))
        except GridplanError as error:
            yield Fault(origin, str(error))
    if len(position) == 2:
        yield FoundPlace(origin, _fields(cells), *position)


def read_degrees(axis: str, written: str) -> float:
    """Decimal degrees, or degrees, minutes and seconds, with a sign or a hemisphere's letter."""
    most, letters = _AXES[axis]
    text = _AS_TEXT.sub(r"\1", written.strip()).translate(_SIGNS)
    text = " ".join(unicodedata.normalize("NFKC", text).upper().split())
    if not text:
        raise GridplanError(f"the {axis} is empty; fill it in, or delete the row")
    subject = f"the {axis} is {brief(written.strip())}"
    match = _ANGLE.fullmatch(text) if len(text) < 64 else None
    parts = [each for each in match.group("degrees", "minutes", "seconds") if each] if match else []
    # "48.856.614" is a number that a spreadsheet has mangled, not degrees and minutes.
    if not match or "." in "".join(parts[:-1]) or any(float(each) >= 60 for each in parts[1:]):
        raise GridplanError(f"{subject}; write degrees, such as 48.857 or 48°51'25\"{letters[0]}")
    letter = (match["before"] or "") + (match["after"] or "")
    if letter and (letter not in tuple(letters) or match["sign"]):
        raise GridplanError(f"{subject}; give either a sign or one of {' and '.join(letters)}")
    degrees = sum(float(each) / 60**place for place, each in enumerate(parts))
    if degrees > most:
        hint = "check that the columns are not exchanged, and hold degrees"
        if axis == "longitude" and degrees <= 360:
            hint = "west is negative, so take 360 from a longitude past 180"
        raise GridplanError(f"{subject}, outside -{most} to {most}; {hint}")
    degrees = round(degrees, 9 if len(parts) == 1 else 6)
    return -degrees if match["sign"] == "-" or letter == letters[1] else degrees
