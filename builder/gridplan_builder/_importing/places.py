"""A table of named places, with latitudes and longitudes as people write them."""

import re
import unicodedata
from collections.abc import Generator
from itertools import islice
from pathlib import Path

from gridplan import GridplanError
from gridplan_builder._files import TableRow, read_table
from gridplan_builder._importing.place_tasks import MAX_NAME_LENGTH, MAX_PLACES, Point, sample_specs
from gridplan_builder._importing.results import (
    DEFAULT_SAMPLES,
    Candidate,
    Fault,
    FileWarning,
    Options,
    Origin,
    Results,
    fewer_than_asked,
)
from gridplan_schema._validation import brief

TIER = "coordinates"


def _spellings(*words: str) -> list[str]:
    units = ("", "deg", "degrees", "dd", "dec", "decimal", "decimal degrees", "dms", "wgs84")
    return [f"{word} {unit}".strip() for unit in units for word in words] + [
        f"{lead} {word}" for lead in ("decimal", "gps", "geo") for word in words
    ]


_THINGS = ("waypoint", "place", "location", "point", "site", "station", "stop", "airport", "city")
COLUMNS = {
    "name": [
        *("name", "label", "title", "nom", "nombre", "nome", "naam"),
        *(f"{thing} name" for thing in _THINGS),
        *_THINGS,
        *("town", "ort", "wpt", "ident", "iata", "icao", "code", "id", "description"),
    ],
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
_OPTIONAL = ("latitude's letter", "longitude's letter")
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


def read_places(path: Path, options: Options) -> Results:
    records = list(islice(read_table(path, COLUMNS, _OPTIONAL), MAX_PLACES + 1))
    if len(records) > MAX_PLACES:
        cause = f"the table is over the limit of {MAX_PLACES:,} places; split it"
        yield Fault(Origin(path, records[-1].line), cause)
        return
    lines: dict[Point, int] = {}
    valid = True
    for record in records:
        origin = Origin(path, record.line)
        if not record.fault and _is_comment(record.cells, first=record is records[0]):
            continue
        if record.cells["name"].strip(" :").lower() in _SUMMARIES:
            yield FileWarning(origin, "the row is a summary, not a place, and is left out")
        elif (point := (yield from _point(origin, record))) is None:
            valid = False
        else:
            lines.setdefault(point, record.line)
    if not valid:
        return
    yield from _repeated_names(path, lines)
    if len({point[1:] for point in lines}) < 2:
        yield Fault(Origin(path), "a task needs two different places; add rows under the header")
    elif specs := sample_specs(sorted(lines), options.samples or DEFAULT_SAMPLES, options.seed):
        yield from fewer_than_asked(path, len(specs), options)
        for number, (kind, spec) in enumerate(specs, 1):
            yield Candidate(Origin(path, part=f"sample {number}"), TIER, kind, spec)


def _is_comment(cells: dict[str, str], *, first: bool) -> bool:
    """A comment, a code fence, or a row of units under the header."""
    position = cells["latitude"].strip(), cells["longitude"].strip()
    if first and not cells["name"].strip(" -") and all(map(_UNIT.fullmatch, position)):
        return True
    filled = [cell for cell in cells.values() if cell.strip()]
    return len(filled) == 1 and filled[0].startswith(("#", "```"))


def _point(origin: Origin, record: TableRow) -> Generator[Fault, None, Point | None]:
    if record.fault:
        yield Fault(origin, record.fault)
        return None
    cells, position = record.cells, []
    name = " ".join(unicodedata.normalize("NFC", cells["name"]).split())
    if not (named := 0 < len(name) <= MAX_NAME_LENGTH):
        yield Fault(origin, f"the name is {brief(name)}; give 1 to {MAX_NAME_LENGTH} characters")
    for axis in ("latitude", "longitude"):
        try:
            position.append(read_degrees(axis, cells[axis] + cells.get(f"{axis}'s letter", "")))
        except GridplanError as error:
            yield Fault(origin, str(error))
    return (name, position[0], position[1]) if named and len(position) == 2 else None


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


def _repeated_names(path: Path, lines: dict[Point, int]) -> Results:
    """One warning for them all: a gazetteer has thousands, and no answer refers to a name."""
    first: dict[str, int] = {}
    for (name, _, _), line in lines.items():
        if first.setdefault(name, line) != line:
            cause = f"{brief(name)} is also the name of another place, on line {first[name]}"
            yield FileWarning(Origin(path, line), f"{cause}; all such places are kept")
            return
