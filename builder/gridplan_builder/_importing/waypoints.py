"""A table of named places, sampled into `coordinates` tasks."""

import re
import unicodedata
from collections.abc import Generator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import Any

from gridplan import GridplanError
from gridplan_builder._files import TableRow, read_table
from gridplan_builder._importing.degrees import read_degrees
from gridplan_builder._importing.findings import (
    SAMPLES,
    Candidate,
    Caution,
    Fault,
    Findings,
    Options,
    Origin,
    fewer_than_asked,
)
from gridplan_builder._importing.places import LONGEST_NAME, MAX_PLACES, specs_from
from gridplan_schema._validation import brief

TIER = "coordinates"
KINDS = 3

Point = tuple[str, float, float]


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


def read_waypoints(path: Path, options: Options) -> Findings:
    records = list(islice(read_table(path, COLUMNS, _OPTIONAL), MAX_PLACES + 1))
    if len(records) > MAX_PLACES:
        cause = f"the table is over the limit of {MAX_PLACES:,} places; split it"
        yield Fault(Origin(path, records[-1].line), cause)
        return
    lines: dict[Point, int] = {}
    sound = True
    for record in records:
        origin = Origin(path, record.line)
        if not record.fault and _is_remark(record.cells, first=record is records[0]):
            continue
        if record.cells["name"].strip(" :").lower() in _SUMMARIES:
            yield Caution(origin, "the row is a summary, not a place, and is left out")
        elif (point := (yield from _point(origin, record))) is None:
            sound = False
        else:
            lines.setdefault(point, record.line)
    if not sound:
        return
    yield from _namesakes(path, lines)
    if len({point[1:] for point in lines}) < 2:
        yield Fault(Origin(path), "a task needs two different places; add rows under the header")
    elif specs := _sample(sorted(lines), options.samples or SAMPLES, options.seed):
        yield from fewer_than_asked(path, len(specs), options)
        for number, (kind, spec) in enumerate(specs, 1):
            yield Candidate(Origin(path, part=f"sample {number}"), TIER, kind, spec)


def _is_remark(cells: dict[str, str], *, first: bool) -> bool:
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
    if not (named := 0 < len(name) <= LONGEST_NAME):
        yield Fault(origin, f"the name is {brief(name)}; give 1 to {LONGEST_NAME} characters")
    for axis in ("latitude", "longitude"):
        try:
            position.append(read_degrees(axis, cells[axis] + cells.get(f"{axis}'s letter", "")))
        except GridplanError as error:
            yield Fault(origin, str(error))
    return (name, position[0], position[1]) if named and len(position) == 2 else None


def _namesakes(path: Path, lines: dict[Point, int]) -> Findings:
    """One caution for them all: a gazetteer has thousands, and no answer refers to a name."""
    first: dict[str, int] = {}
    for (name, _, _), line in lines.items():
        if first.setdefault(name, line) != line:
            cause = f"{brief(name)} is also the name of another place, on line {first[name]}"
            yield Caution(Origin(path, line), f"{cause}; all such places are kept")
            return


def _sample(points: Sequence[Point], count: int, seed: int) -> list[tuple[str, Any]]:
    """The kinds in turn. If one runs out, the others make up for it."""
    if len(specs := specs_from(points, Random(seed), -(-count // KINDS))) < count:
        specs = specs_from(points, Random(seed), count)
    kinds = dict.fromkeys(kind for kind, _ in specs)
    rounds = zip_longest(*([each for each in specs if each[0] == kind] for kind in kinds))
    return list(filter(None, chain.from_iterable(rounds)))[:count]
